/* The steps on a GPU, and what only a GPU can get wrong: streams and graphs. */
#include "base/device/launch.cuh"
#include "tests/checks/buggy.h"

namespace {

constexpr unsigned THREADS = 256;

__global__ void buggy_kernel(buggy_step step, buggy_arguments arguments) {
    if (thread_in_line() < arguments.n)
        buggy_element(step, thread_in_line(), arguments);
}

struct Streams {
    cudaStream_t side;
    cudaEvent_t forked, joined;
    cudaGraphExec_t graph;
    size_t calls;
};

Streams &streams_of(const klab_call *call) {
    return *static_cast<Streams *>(call->state);
}

klab_status scale_on(klab_stream stream, const klab_call *call) {
    return buggy_cuda_apply(stream, SCALE, buggy_arguments_of(call));
}

klab_status open_streams(klab_call *call) {
    call->state = new Streams{};
    Streams &s = streams_of(call);
    cudaGraph_t graph = nullptr;
    KLAB_TRY(klab_stream_open(KLAB_CUDA, &s.side));
    KLAB_TRY(klab_from_cuda(cudaEventCreate(&s.forked)));
    KLAB_TRY(klab_from_cuda(cudaEventCreate(&s.joined)));
    KLAB_TRY(klab_from_cuda(cudaStreamBeginCapture(s.side, cudaStreamCaptureModeRelaxed)));
    KLAB_TRY(scale_on(s.side, call));
    KLAB_TRY(klab_from_cuda(cudaStreamEndCapture(s.side, &graph)));
    KLAB_TRY(klab_from_cuda(cudaGraphInstantiate(&s.graph, graph, 0)));
    return klab_from_cuda(cudaGraphDestroy(graph));
}

void close_streams(klab_call *call) {
    const Streams &s = streams_of(call);
    cudaGraphExecDestroy(s.graph);
    cudaEventDestroy(s.forked);
    cudaEventDestroy(s.joined);
    cudaStreamDestroy(s.side);
    delete &s;
}

klab_status launch_graph(const klab_call *call) {
    return klab_from_cuda(cudaGraphLaunch(streams_of(call).graph, call->stream));
}

klab_status fork_only(const klab_call *call) {
    const Streams &s = streams_of(call);
    KLAB_TRY(klab_from_cuda(cudaEventRecord(s.forked, call->stream)));
    KLAB_TRY(klab_from_cuda(cudaStreamWaitEvent(s.side, s.forked)));
    return scale_on(s.side, call);
}

klab_status fork_and_join(const klab_call *call) {
    const Streams &s = streams_of(call);
    KLAB_TRY(fork_only(call));
    KLAB_TRY(klab_from_cuda(cudaEventRecord(s.joined, s.side)));
    return klab_from_cuda(cudaStreamWaitEvent(call->stream, s.joined));
}

klab_status use_side_stream(const klab_call *call) {
    return scale_on(streams_of(call).side, call);
}

klab_status take_streams_in_turn(const klab_call *call) {
    return scale_on(streams_of(call).calls++ % 2 ? streams_of(call).side : call->stream, call);
}

/* It does not say that it synchronises. */
klab_status await_default_stream(const klab_call *call) {
    KLAB_TRY(scale_on(nullptr, call));
    return klab_from_cuda(cudaDeviceSynchronize());
}

constexpr klab_variant with_streams(const char *name, klab_call_function run) {
    return {.name = name, .run = run, .open = open_streams, .close = close_streams};
}

const klab_variant VARIANTS[] = {
    with_streams("honest-graph", launch_graph),
    with_streams("honest-fork", fork_and_join),
    with_streams("honest-waits", await_default_stream),
    with_streams("side-stream", use_side_stream),
    with_streams("streams-in-turn", take_streams_in_turn),
    with_streams("never-joins", fork_only),
};

} // namespace

const klab_variant *const buggy_stream_variants[] = {VARIANTS,     VARIANTS + 1, VARIANTS + 2, VARIANTS + 3,
                                                     VARIANTS + 4, VARIANTS + 5, nullptr};

klab_status buggy_cuda_apply(klab_stream stream, buggy_step step, buggy_arguments arguments) {
    return make_launch("buggy_kernel", buggy_kernel, line_of(klab_divide_up(arguments.n, THREADS)), line_of(THREADS))
        .start(stream, step, arguments);
}
