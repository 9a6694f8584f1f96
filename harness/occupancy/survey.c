#include "harness/occupancy/survey.h"

#include <stdio.h>
#include <string.h>

#include "base/device/occupancy.h"
#include "harness/cases/layout.h"
#include "harness/occupancy/columns.h"
#include "harness/occupancy/compiled.h"

typedef struct known_kernel {
    GString *name;
    klab_kernel_figures figures;
} known_kernel;

typedef struct survey {
    klab_rebuilder *rebuilder;
    const klab_device *device;
    bool ask_runtime;
    GString *csv;
    klab_compiled compiled;
    GHashTable *kernels; /* From a host pointer to its known_kernel. */
    const klab_point *point;
    char chosen[64 * KLAB_MAX_KNOBS];
} survey;

static void kernel_free(void *kernel) {
    klab_text_free(&((known_kernel *)kernel)->name);
    g_free(kernel);
}

static void survey_close(survey *s) {
    klab_compiled_close(&s->compiled);
    g_hash_table_unref(s->kernels);
}

/* On a GPU the cubin only adds what the runtime does not tell, so a stripped or PTX-only build still gets a report. */
static klab_status inspect_kernel(survey *s, const void *pointer, known_kernel *kernel) {
    klab_kernel_figures compiled = {0};
    const klab_status status = klab_compiled_find(&s->compiled, pointer, kernel->name, &compiled);
    kernel->figures = compiled;
    if (!s->ask_runtime)
        return status;
    KLAB_TRY(klab_cuda_kernel_figures(pointer, &kernel->figures));
    if (klab_failed(status) || compiled.registers != kernel->figures.registers)
        return klab_ok();
    kernel->figures.barriers = compiled.barriers;
    kernel->figures.spill_stores = compiled.spill_stores;
    kernel->figures.spill_loads = compiled.spill_loads;
    return klab_ok();
}

static klab_status find_kernel(survey *s, const klab_launch *launch, const known_kernel **found) {
    *found = g_hash_table_lookup(s->kernels, launch->kernel);
    if (*found)
        return klab_ok();
    known_kernel *kernel = g_new0(known_kernel, 1);
    kernel->name = g_string_new(NULL);
    g_hash_table_insert(s->kernels, (void *)launch->kernel, kernel);
    *found = kernel;
    KLAB_TRY(inspect_kernel(s, launch->kernel, kernel));
    if (kernel->name->len == 0)
        g_string_append(kernel->name, launch->name ? launch->name : s->point->variant->name);
    return klab_ok();
}

/* A row for the point in hand, with no kernel. */
static klab_occupancy_row row_of(const survey *s, const char *status, const char *reason) {
    return (klab_occupancy_row){.key = klab_point_key(s->point),
                                .chosen = s->chosen,
                                .device = s->device,
                                .source = s->ask_runtime ? "runtime" : "compiler",
                                .status = status,
                                .reason = reason};
}

static void add_bare_row(const survey *s, const char *status, const char *reason) {
    klab_occupancy_add_row(s->csv, row_of(s, status, reason));
}

static klab_status add_launch(survey *s, klab_launch launch) {
    const known_kernel *kernel = NULL;
    klab_occupancy occupancy = {0};
    KLAB_TRY(find_kernel(s, &launch, &kernel));
    launch.block.y += launch.block.y == 0; /* A plan may write a shape as {256}. */
    launch.block.z += launch.block.z == 0;
    if (launch.block.x)
        KLAB_TRY(klab_occupancy_of(s->device, &kernel->figures, &launch, &occupancy));
    if (s->ask_runtime && occupancy.blocks > 0)
        klab_cuda_resident_blocks(&launch, &occupancy.blocks);
    klab_occupancy_row row = row_of(s, "ok", "");
    row.kernel = kernel->name->str;
    row.launch = launch;
    row.figures = kernel->figures;
    row.occupancy = occupancy;
    klab_occupancy_add_row(s->csv, row);
    return klab_ok();
}

/* As results.csv has it: what `auto` picked, or the knobs that were left to the variant. */
static void note_chosen(survey *s, const klab_plan *plan) {
    int64_t given[KLAB_MAX_KNOBS];
    klab_point_knobs(s->point, given);
    snprintf(s->chosen, sizeof s->chosen, "%.*s", (int)sizeof plan->chosen, plan->chosen);
    klab_append_open_knobs(s->point->variant, given, plan->knobs, s->chosen, sizeof s->chosen);
}

/* A plan may ask a library for the size of its scratch. With no GPU, each library fails in its own way: CUB says that
 * the device is invalid, others that there is no driver, and cuBLAS has codes of its own. So the machine is asked. */
static bool needed_a_gpu(klab_status planned) {
    klab_device unused;
    return (planned.code == KLAB_FAULT || planned.code == KLAB_NO_DEVICE) &&
           klab_device_open(&unused, KLAB_CUDA, 0).code == KLAB_NO_DEVICE;
}

static klab_status add_point(survey *s, const klab_variant *variant, const klab_problem *problem,
                             klab_status described) {
    const klab_point *point = s->point;
    klab_call call = {.variant = variant, .device = s->device, .problem = problem->data, .block = point->block};
    klab_plan plan = {0};
    klab_point_knobs(point, call.knobs);
    s->chosen[0] = '\0';
    const klab_status planned = klab_failed(described) ? described : klab_call_plan(&call, &plan);
    if (klab_failed(described) || planned.code == KLAB_REFUSED || planned.code == KLAB_NO_MEMORY) {
        add_bare_row(s, "skipped", planned.message);
        return klab_ok();
    }
    if (!s->ask_runtime && needed_a_gpu(planned)) {
        g_autofree char *reason =
            g_strconcat("skipped, since its plan needs a GPU and there is none: ", planned.message, NULL);
        add_bare_row(s, "unknown", reason);
        return klab_ok();
    }
    KLAB_TRY(planned);
    note_chosen(s, &plan);
    const size_t before = s->csv->len;
    for (size_t i = 0; i < plan.launch_count; i++)
        if (plan.launches[i].kernel)
            KLAB_TRY(add_launch(s, plan.launches[i]));
    if (s->csv->len == before)
        add_bare_row(s, "unknown",
                     variant->finds_kernels ? "its kernels are known only once it has run; `klab run` records them"
                                            : "it names no kernel: set its .kernel, or add launches in its .plan");
    return klab_ok();
}

static klab_status add_rebuilt_point(survey *s, const klab_problem *model, const klab_layout *layout) {
    const klab_entry *entry = model->entry;
    const klab_variant *variant = s->point->variant;
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    klab_rebuild rebuild;
    KLAB_TRY(klab_rebuilder_get(s->rebuilder, s->point, s->device, &rebuild));
    klab_status status = klab_rebuild_enter(&rebuild, &entry, &variant);
    if (!klab_failed(status))
        status = klab_rebuild_open_problem(&problem, entry, model, false, layout);
    return status.code == KLAB_INVALID ? status : add_point(s, variant, &problem, status);
}

static klab_status add_problem(survey *s, const klab_point *points, size_t count) {
    KLAB_SCOPED(klab_problem_close) klab_problem problem = {0};
    klab_layout layout;
    KLAB_TRY(klab_problem_open(&problem, points->problem.entry, points->problem.full));
    const klab_status described = klab_layout_describe(&layout, &problem);
    for (size_t i = 0; i < count; i++) {
        s->point = &points[i];
        const klab_status status = points[i].macros && !klab_failed(described)
                                       ? add_rebuilt_point(s, &problem, &layout)
                                       : add_point(s, points[i].variant, &problem, described);
        if (klab_failed(status))
            return KLAB_FAIL(status.code, "%s, variant %s: %s", points->problem.entry->spec.name,
                             points[i].variant->name, status.message);
    }
    return klab_ok();
}

klab_status klab_survey(const klab_schedule *schedule, klab_rebuilder *rebuilder, const klab_device *device,
                        bool ask_runtime, const volatile sig_atomic_t *interrupt, GString *csv) {
    KLAB_SCOPED(survey_close)
    survey s = {.rebuilder = rebuilder,
                .device = device,
                .ask_runtime = ask_runtime,
                .csv = csv,
                .compiled.arch = device->arch,
                .kernels = g_hash_table_new_full(NULL, NULL, NULL, kernel_free)};
    KLAB_TRY(klab_rebuilder_accept(rebuilder, schedule));
    KLAB_TRY(klab_rebuilder_make(rebuilder, schedule->points, schedule->count, device, stderr));
    klab_occupancy_add_header(csv);
    for (size_t first = 0, end = 0; first < schedule->count; first = end) {
        if (*interrupt)
            return KLAB_FAIL(KLAB_FAULT, "interrupted");
        end = klab_schedule_problem_end(schedule, first);
        KLAB_TRY(add_problem(&s, schedule->points + first, end - first));
    }
    return klab_ok();
}
