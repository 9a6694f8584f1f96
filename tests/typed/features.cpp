/* Each feature of <klab/case.hpp> on the CPU. A variant whose name begins with "wrong" must be found out. */
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <klab/case.hpp>

namespace {

/* For what a lambda is given: the point fails unless it is so. */
void expect(bool condition, const char *what) {
    if (!condition)
        throw std::logic_error(what);
}

/* Like a library's handle: it cannot be moved, and counts how many are alive. */
struct handle {
    static inline int alive = 0;
    const int sum;
    explicit handle(int given) : sum(given) {
        alive++;
    }
    handle(const handle &) = delete;
    ~handle() {
        alive--;
    }
};

enum library_status { LIBRARY_SUCCESS, LIBRARY_BUSY = 7 };

} // namespace

KLAB_CASE(transpose, "rows=3,8 columns=5") {
    const size_t rows = c.axis("rows");
    const int columns = c.axis<int>("columns");
    const auto a = c.in<float>("a", rows, columns);
    const auto t = c.out<float>("t", columns, rows);
    c.about("rows become columns");
    c.reference([=] {
#pragma omp parallel for
        for (size_t i = 0; i < a.size(); i++)
            t[i % columns * rows + i / columns] = a[i];
    });
    c.cpu_variant("indices", [=] {
         const klab::buffer<const float, 2> view = a;
         for (size_t row = 0; row < view.shape[0]; row++)
             for (int column = 0; column < columns; column++)
                 t(column, row) = view(row, column);
     }).idea("one element at a time");
    c.cpu_variant("wrong-copy", [=] { std::copy(a.begin(), a.end(), t.begin()); });
}

KLAB_CASE(resources, "flops=100,1000 further=0,7") {
    const double flops = c.axis<double>("flops"), further = c.axis<double>("further");
    const auto x = c.in<int8_t>("x", 16);
    const auto y = c.out<int8_t>("y", 16);
    c.flops(flops);
    c.needs(KLAB_TENSOR_FP8, further);
    c.needs(KLAB_TENSOR_FP8, further);
    const auto copy = [=] { std::copy(x.begin(), x.end(), y.begin()); };
    c.reference(copy);
    c.cpu_variant("copy", copy);
}

KLAB_CASE(axes, "n=4 shift=-2 factor=0.5 op=add") {
    const size_t n = c.axis("n");
    const int8_t shift = c.axis<int8_t>("shift");
    const float factor = c.axis<float>("factor");
    const std::string_view op = c.choice("op", "add,subtract");
    const auto x = c.in<double>("x", n);
    const auto y = c.inout<double>("y", n);
    c.suite(KLAB_QUICK, "n=2");
    c.suite(KLAB_TARGETS, "n=7 op=subtract", KLAB_CPU);
    c.flops(100.0 * n + shift + factor); /* So that a row shows what the body read. */
    c.bytes(1000);
    c.items(op == "add" ? 11 : 12, "widget");
    const auto loop = [=] {
        for (size_t i = 0; i < n; i++)
            y[i] += op == "add" ? x[i] : -x[i];
    };
    c.reference(loop);
    c.cpu_variant("loop", loop);
    if (op == "subtract")
        c.cpu_variant("only-subtracts", loop);
}

KLAB_CASE(shapes, "(rows, columns, op) = (2, 4, add), (3, 5, max) gain=0.1..0.3:0.1") {
    const auto y = c.out<double>("y", c.axis("rows"), c.axis("columns"));
    c.suite(KLAB_QUICK, "columns=1 gain=2");
    const double gain = c.axis<double>("gain");
    const auto store = [=] { std::fill(y.begin(), y.end(), gain); };
    c.reference(store);
    c.cpu_variant(c.choice("op"), store);
}

/* Its first and last problems are refused, it divides by an axis, and `parts` has no values. */
KLAB_CASE(picky, "n=1..10 parts") {
    const size_t n = c.axis("n");
    c.require(n % 4 == 0, "n must be a multiple of 4");
    const auto y = c.out<int>("y", n / (n / 4) + 64 / c.axis("parts"));
    const auto count = [=] { std::iota(y.begin(), y.end(), 1); };
    c.reference(count);
    c.cpu_variant("always", count);
    c.cpu_variant("small", count).only_if(n < 8, "it takes fewer than 8");
    if (n == 8)
        c.cpu_variant("eight", count);
    if (n == 400)
        c.cpu_variant("unforeseen", count);
}

KLAB_CASE_FOR_TYPES(types, "n=33", double, float, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                    uint64_t) {
    const auto x = c.in<T>("x", c.axis("n")).uniform(std::is_signed_v<T> ? -100 : 0, 100);
    const auto y = c.out<T>("y", x.size());
    c.reference([=] { std::reverse_copy(x.begin(), x.end(), y.begin()); });
    c.cpu_variant("reverse", [=] {
        for (size_t i = 0; i < x.size(); i++) {
            const double value = x[i];
            expect(value >= (std::is_signed_v<T> ? -100 : 0) && value <= 100, "klab took T for another type");
            y[x.size() - 1 - i] = x[i];
        }
    });
}

/* Each output is off by 2^-20 of itself, which is 4 to 8 ULPs, times the variant's factor. */
KLAB_CASE(tolerances, "kind=absolute,relative,ulps,norm,atol_rtol") {
    const std::string_view kind = c.choice("kind");
    const auto x = c.in<float>("x", 50).uniform(1, 2);
    const auto y = c.out<float>("y", 50).within(kind == "absolute"   ? klab::absolute(3e-6)
                                                : kind == "relative" ? klab::relative(2e-6)
                                                : kind == "ulps"     ? klab::ulps(20)
                                                : kind == "norm"     ? klab::norm(2e-6)
                                                                     : klab::atol_rtol(1e-6, 1e-6));
    const auto off_by = [=](float factor) {
        return
            [=] { std::transform(x.begin(), x.end(), y.begin(), [=](float v) { return v + v * factor * 0x1p-20F; }); };
    };
    c.reference(off_by(0));
    c.cpu_variant("near", off_by(1));
    c.cpu_variant("excused", off_by(8)).tolerate(y, klab::absolute(1e-4));
    c.cpu_variant("wrong-far", off_by(8));
}

/* Keys that must suit a fixed table, and a sum of that table which a variant may keep. */
KLAB_CASE(lookup, "n=40 data=smooth") {
    const size_t n = c.axis("n");
    const auto table = c.in<int>("table", 16).uniform(1, 1000).fixed();
    const auto keys = c.in<int>("keys", n);
    const auto field = c.in<double>("field", n);
    const auto y = c.out<double>("y", n);
    c.fill([=](klab::input in) {
        for (size_t i = 0; i < n; i++)
            in.writable(keys)[i] = table[in.random(i) % 16];
    });
    field.from(c.data("data")); /* A setting may follow c.fill. */
    const auto add = [=](int sum) {
        for (size_t i = 0; i < n; i++) {
            expect(std::count(table.begin(), table.end(), keys[i]) > 0, "a key is not in the table");
            expect(field[i] > 200, "the field is not the data");
            y[i] = field[i] + (keys[i] + sum);
        }
    };
    const auto sum_of = [](const auto &values) { return std::accumulate(values.begin(), values.end(), 0); };
    c.reference([=] { add(sum_of(table)); });
    c.cpu_variant(
        "keeps-table", [=] { return handle(sum_of(table)); },
        [=](handle &kept) {
            expect(handle::alive == 1, "an earlier state was not destroyed");
            add(kept.sum);
        });
    c.cpu_variant(
        "wrong-keeps-keys", [=](klab::call) { return sum_of(keys); },
        [=](klab::call, int kept) { add(sum_of(table) + sum_of(keys) - kept); });
}

KLAB_CASE(positives, "n=100") {
    const auto x = c.in<float>("x", c.axis("n"));
    const auto count = c.out<uint64_t>("count");
    const auto kept = c.out<float>("kept", x.size()).length(count).judged();
    const auto keep = [=] {
        count[0] = std::copy_if(x.begin(), x.end(), kept.begin(), [](float v) { return v > 0; }) - kept.begin();
    };
    c.reference(keep);
    c.judge([=](klab::answers a) {
        return std::is_permutation(a.got(kept).begin(), a.got(kept).begin() + count[0], a.expected(kept).begin());
    });
    c.cpu_variant("backwards", [=] {
        keep();
        std::reverse(kept.begin(), kept.begin() + count[0]);
    });
    c.cpu_variant("wrong-repeats", [=] {
        keep();
        kept[0] = kept[1];
    });
}

/* The variant that is the reference writes the default knob, so any other knob is wrong. */
KLAB_CASE(settings, "") {
    const auto seen = c.out<int64_t>("seen", 2);
    const auto spare = c.scratch<uint8_t>("spare", 9);
    const auto write = [=](klab::call l, int64_t knob) {
        std::fill_n(static_cast<char *>(l.scratch), l.scratch_bytes, 1);
        std::fill(spare.begin(), spare.end(), 1);
        seen[0] = knob;
        seen[1] = static_cast<int64_t>(l.scratch_bytes);
    };
    c.cpu_variant("trusted", [=](klab::call l) { write(l, 3); }).scratch(96).as_reference();
    c.cpu_variant("asks", [=](klab::call l) { write(l, 3); }).scratch([](size_t &bytes) { bytes = 96; });
    c.cpu_variant("generic", [=](auto l) { write(l, l.grid(513).x); }).scratch(96);
    c.cpu_variant("planned", [=](klab::launch l) { write(l, l.knob("depth")); })
        .knob("width", 1, 1, 2)
        .plan([](klab::launch l, klab_plan &plan) {
            plan.scratch_bytes = size_t{3} * l.block.x * l.block.y;
            return l.block.x == 1 ? KLAB_FAIL(KLAB_REFUSED, "too narrow") : klab_ok();
        })
        .blocks("32,8x4,1x32")
        .knob("depth", 3, 1, 8, "how deep")
        .tuning("depth=3");
}

KLAB_CASE(failures, "n=1") {
    const size_t n = c.axis("n");
    if (n == 2)
        throw std::invalid_argument("two is unlucky");
    const auto y = c.out<int>("y");
    c.reference([=] {
        expect(n != 3, "no answer for three");
        y[0] = 1;
    });
    const auto returning = [=](auto result) {
        return [=] {
            y[0] = 1;
            return result;
        };
    };
    c.cpu_variant("status-ok", returning(klab_ok()));
    c.cpu_variant("library-ok", returning(LIBRARY_SUCCESS));
    c.cpu_variant("refuses", returning(KLAB_FAIL(KLAB_REFUSED, "not today")));
    c.cpu_variant("library-busy", [] { klab::check(LIBRARY_BUSY); });
    c.cpu_variant("throws", [] { throw std::runtime_error("out of luck"); });
    c.cpu_variant("throws-int", [] { throw 1; });
    c.cpu_variant("no-memory", [] { throw std::bad_alloc(); });
    c.cpu_variant("no-knob", [](klab::call l) { l.knob("depth"); });
    c.cpu_variant(
        "set-up-throws", []() -> int { throw std::runtime_error("no handle"); }, [](int) {});
}
