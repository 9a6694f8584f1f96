/* Part of <klab/case.hpp>: typed buffers and their tolerances. */
#ifndef KLAB_DETAIL_BUFFER_HPP
#define KLAB_DETAIL_BUFFER_HPP

#include <limits>

#include <klab/detail/errors.hpp>
#include <klab/detail/list.hpp>

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

#ifdef __CUDACC__
#define KLAB_DETAIL_ANYWHERE __host__ __device__
#else
#define KLAB_DETAIL_ANYWHERE
#endif

namespace klab {

/* A view of memory that klab owns: a pointer and a row-major shape. Copy it freely, into kernels too. It converts to
 * a T *. Its elements exist only for the lambdas of a case, and not while the body around them runs. */
template <typename T, size_t Rank = 1>
struct buffer {
    T *pointer;
    size_t shape[Rank];

    KLAB_DETAIL_ANYWHERE T *data() const {
        return pointer;
    }
    KLAB_DETAIL_ANYWHERE operator T *() const {
        return pointer;
    }
    KLAB_DETAIL_ANYWHERE size_t size() const {
        size_t count = 1;
        for (const size_t extent : shape)
            count *= extent;
        return count;
    }
    KLAB_DETAIL_ANYWHERE size_t bytes() const {
        return size() * sizeof(T);
    }
    KLAB_DETAIL_ANYWHERE T *begin() const {
        return pointer;
    }
    KLAB_DETAIL_ANYWHERE T *end() const {
        return pointer + size();
    }

    /* x[i] counts through all the elements, and x(row, column) takes an index for each extent. */
    template <typename Index>
    KLAB_DETAIL_ANYWHERE T &operator[](Index index) const {
        return pointer[index];
    }
    template <typename... Indices>
    KLAB_DETAIL_ANYWHERE T &operator()(Indices... indices) const {
        static_assert(sizeof...(Indices) == Rank, "klab: give as many indices as the buffer has extents, or use [].");
        size_t at = 0, dimension = 0;
        ((at = at * shape[dimension++] + static_cast<size_t>(indices)), ...);
        return pointer[at];
    }

    /* An output can stand where a read-only view is wanted. */
    template <typename Const, typename = std::enable_if_t<std::is_same_v<Const, const T> && !std::is_const_v<T>>>
    KLAB_DETAIL_ANYWHERE operator buffer<Const, Rank>() const {
        return at<Const>(pointer);
    }

    /* The same shape at another address. */
    template <typename Element>
    KLAB_DETAIL_ANYWHERE buffer<Element, Rank> at(Element *address) const {
        buffer<Element, Rank> other = {address, {}};
        for (size_t i = 0; i < Rank; i++)
            other.shape[i] = shape[i];
        return other;
    }
};

/* ---- Tolerances, for `within`. Without one, nothing may differ. ---- */

inline klab_tolerance absolute(double bound) {
    return {KLAB_ABSOLUTE, bound, 0};
}

/* The error is divided by the expected magnitude, or by `floor` if that is larger. */
inline klab_tolerance relative(double bound, double floor = 0) {
    return {KLAB_RELATIVE, bound, floor};
}

inline klab_tolerance ulps(double bound) {
    return {KLAB_ULPS, bound, 0};
}

/* Relative, in the Euclidean norm of the whole buffer. */
inline klab_tolerance norm(double bound, double floor = 0) {
    return {KLAB_NORM, bound, floor};
}

inline klab_tolerance atol_rtol(double atol, double rtol) {
    return klab_atol_rtol(atol, rtol);
}

namespace detail {

template <typename T>
constexpr klab_type type_of() {
    if constexpr (std::is_same_v<T, double>) {
        return KLAB_F64;
    } else if constexpr (std::is_same_v<T, float>) {
        return KLAB_F32;
    } else if constexpr (std::is_same_v<T, __half>) {
        return KLAB_F16;
    } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
        return KLAB_BF16;
    } else if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {
        return KLAB_E4M3;
    } else if constexpr (std::is_same_v<T, __nv_fp8_e5m2>) {
        return KLAB_E5M2;
    } else {
        static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8,
                      "klab: a buffer holds double, float, __half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2 or "
                      "integers. Declare n of float4 as c.in<float>(name, n, 4), and flags as uint8_t.");
        const int log_width = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
        return static_cast<klab_type>((std::is_signed_v<T> ? KLAB_I8 : KLAB_U8) + log_width);
    }
}

/* What one run of a case's body has said about a buffer. */
struct buffer_record {
    std::string name;
    size_t index = 0;
    klab_role role = KLAB_IN;
    klab_type type = KLAB_F64;
    size_t rank = 0, shape[KLAB_MAX_RANK] = {};
    size_t count = 1, width = 0;
    klab_tolerance tolerance = {};
    const buffer_record *length = nullptr;
    bool fixed = false;
    bool is_uniform = false;
    double low = 0, high = 0;
    std::string data;
};

template <typename T, klab_role Role>
using element_in_role = std::conditional_t<Role == KLAB_IN, const T, T>;

} // namespace detail

/* What c.in, c.out, c.inout and c.scratch return: the buffer, with settings that chain in any order. */
template <typename T, size_t Rank, klab_role Role>
struct declared : buffer<detail::element_in_role<T, Role>, Rank> {
    static constexpr bool is_input = Role == KLAB_IN || Role == KLAB_INOUT;
    static constexpr bool is_output = Role == KLAB_OUT || Role == KLAB_INOUT;

    detail::buffer_record *record; /* Lives as long as the body runs. */

    template <typename Tolerance>
    declared within(Tolerance tolerance) const {
        static_assert(is_output, "klab: only c.out and c.inout are compared, and have a tolerance.");
        static_assert(std::is_same_v<Tolerance, klab_tolerance>,
                      "klab: name the kind of tolerance, as in within(klab::absolute(1e-6)). The others are "
                      "klab::relative, ulps, norm and atol_rtol.");
        record->tolerance = tolerance;
        return *this;
    }

    /* c.judge decides whether it is right. */
    declared judged() const {
        return within(klab_tolerance{KLAB_JUDGED, 0, 0});
    }

    /* Random in [low, high). Default: floats in [-1, 1), and integers over their whole range. */
    declared uniform(double low, double high) const {
        static_assert(is_input, "klab: only c.in and c.inout are filled.");
        if (!(low <= high))
            throw error(KLAB_FAIL(KLAB_INVALID, "buffer %s is uniform from %g to %g, which does not rise",
                                  record->name.c_str(), low, high));
        if constexpr (std::is_integral_v<T>) {
            using limits = std::numeric_limits<T>;
            if (low < static_cast<double>(limits::lowest()) || high > static_cast<double>(limits::max()) + 1)
                throw error(KLAB_FAIL(KLAB_INVALID, "buffer %s is uniform from %g to %g, which its type cannot hold",
                                      record->name.c_str(), low, high));
        }
        record->is_uniform = true;
        record->low = low;
        record->high = high;
        return *this;
    }

    /* The values of a generator or of a file of raw doubles, as c.data names them. */
    declared from(const char *data) const {
        static_assert(is_input && std::is_same_v<T, double>, "klab: from() fills inputs of doubles. Use c.fill.");
        record->data = data;
        return *this;
    }

    /* The same in every input, such as a model's weights. A variant may keep what it derives from it. */
    declared fixed() const {
        static_assert(Role == KLAB_IN, "klab: only c.in can be fixed.");
        record->fixed = true;
        return *this;
    }

    /* Only the first count[0] elements are used, as in a compressed stream. */
    template <typename Count, klab_role CountRole>
    declared length(const declared<Count, 1, CountRole> &count) const {
        static_assert(detail::type_of<Count>() == KLAB_U64 && CountRole == Role,
                      "klab: a length is a buffer of uint64_t in the same role, such as c.out<uint64_t>(\"count\").");
        record->length = count.record;
        return *this;
    }
};

/* What c.fill's lambda is given. */
struct input {
    uint64_t seed;
    bool is_first; /* Later inputs find the fixed buffers filled, and what they write to those is undone. */

    /* Inputs are read-only everywhere else. */
    template <typename T, size_t Rank, klab_role Role>
    buffer<T, Rank> writable(const declared<T, Rank, Role> &given) const {
        static_assert(declared<T, Rank, Role>::is_input, "klab: only c.in and c.inout are filled.");
        return given.at(const_cast<T *>(given.data()));
    }

    /* Bits that depend only on the seed and on `index`. */
    uint64_t random(uint64_t index) const {
        return klab_random(seed, index);
    }
};

/* What c.judge's lambda is given: copies on the host, which it may change, for example sort. */
struct answers {
    void *const *of_variant, *const *of_reference;

    template <typename T, size_t Rank, klab_role Role>
    buffer<T, Rank> got(const declared<T, Rank, Role> &output) const {
        static_assert(declared<T, Rank, Role>::is_output, "klab: only c.out and c.inout hold answers.");
        return output.at(static_cast<T *>(of_variant[output.record->index]));
    }
    template <typename T, size_t Rank, klab_role Role>
    buffer<T, Rank> expected(const declared<T, Rank, Role> &output) const {
        return answers{of_reference, nullptr}.got(output);
    }
};

} // namespace klab
#endif
