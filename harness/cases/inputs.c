/* Seeded inputs, and elements of any type as doubles. */
#include "harness/cases/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/files.h"
#include "harness/cases/elements.h"

enum { THREADED_COUNT = 1 << 16 };

double klab_get(klab_type type, const void *buffer, size_t index) {
#define GET_AS(candidate, ...)                                                                                         \
    if (type == (candidate))                                                                                           \
        return klab_element_value(candidate, klab_element_bits(candidate, buffer, index));
    KLAB_ELEMENT_TYPES(GET_AS)
    return NAN;
}

/* Saturates; NaN becomes the lowest value. */
KLAB_INLINE uint64_t integer_bits(klab_type type, double value) {
    const uint64_t sign = klab_sign_bit(type);
    const uint64_t highest = klab_type_is_unsigned(type) ? sign | (sign - 1) : sign - 1;
    const double lowest = klab_type_is_unsigned(type) ? 0 : -(double)sign;
    if (value >= (double)highest)
        return highest;
    value = value > lowest ? nearbyint(value) : lowest;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

KLAB_INLINE void set_element(klab_type type, void *buffer, size_t index, double value) {
    const size_t width = klab_type_width(type);
    if (!klab_type_is_native_float(type)) {
        const uint64_t bits =
            klab_type_is_float(type) ? klab_narrow_float_bits(klab_facts_of(type), value) : integer_bits(type, value);
        memcpy((char *)buffer + index * width, &bits, width);
    } else if (width == sizeof(double)) {
        ((double *)buffer)[index] = value;
    } else {
        ((float *)buffer)[index] = (float)value;
    }
}

void klab_set(klab_type type, void *buffer, size_t index, double value) {
#define SET_AS(candidate, ...)                                                                                         \
    if (type == (candidate))                                                                                           \
        set_element(candidate, buffer, index, value);
    KLAB_ELEMENT_TYPES(SET_AS)
}

/* SplitMix64's output function (Steele, Lea and Flood). */
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

uint64_t klab_random(uint64_t seed, uint64_t index) {
    return mix(mix(seed) + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

static double unit_random(uint64_t seed, uint64_t index) {
    return (double)(int64_t)(klab_random(seed, index) >> 11) * 0x1p-53;
}

/* Narrows [*least, *most) to the lowest and the highest FP8 value in it, if it holds any. */
static void find_fp8_ends(klab_type type, double *least, double *most) {
    double lowest = INFINITY, highest = -INFINITY;
    for (unsigned code = 0; code <= UINT8_MAX; code++) {
        const double value = klab_get(type, &(uint8_t){(uint8_t)code}, 0);
        if (value >= *least && value < *most) {
            lowest = fmin(lowest, value);
            highest = fmax(highest, value);
        }
    }
    if (lowest <= highest) {
        *least = lowest;
        *most = highest;
    }
}

void klab_fill_uniform(klab_type type, void *buffer, size_t count, double low, double high, uint64_t seed) {
    const bool is_float = klab_type_is_float(type);
    const bool is_fp8 = klab_type_is_fp8(type); /* So coarse that a few values in a hundred would round to `high`. */
    double least = low, most = high;
    if (is_fp8)
        find_fp8_ends(type, &least, &most);
#pragma omp parallel for schedule(static) if (count > THREADED_COUNT)
    for (size_t i = 0; i < count; i++) {
        const double value = low + (high - low) * unit_random(seed, i);
        klab_set(type, buffer, i, is_fp8 ? fmin(fmax(value, least), most) : is_float ? value : floor(value));
    }
}

/* Random knots 2^shift apart, joined by cubics. It needs no libm, so it has the same bits on every machine. */
static double smooth_noise(uint64_t seed, size_t index, unsigned shift) {
    const double t = (double)(index & (((size_t)1 << shift) - 1)) / (double)((size_t)1 << shift);
    const double from = unit_random(seed + shift, index >> shift);
    const double to = unit_random(seed + shift, (index >> shift) + 1);
    return from + (to - from) * t * t * (3 - 2 * t);
}

/* Like a temperature field: slow swings about a large mean. */
static double smooth(uint64_t seed, size_t index) {
    return 260 + 40 * smooth_noise(seed, index, 16) + smooth_noise(seed, index, 10);
}

static double noisy(uint64_t seed, size_t index) {
    return 2 * unit_random(seed, index) - 1;
}

/* Like a mask or a table of categories: long runs of a few values. */
static double repetitive(uint64_t seed, size_t index) {
    return unit_random(seed, klab_random(seed + 1, (index + 500) / 1000 + (index % 509 == 1)) % 8);
}

static uint64_t file_rotation;

void klab_rotate_files(uint64_t rotation) {
    file_rotation = rotation;
}

static klab_status read_next(int file, const char *path, double *values, size_t count) {
    for (size_t done = 0; done < count * sizeof *values;) {
        const ssize_t got = TEMP_FAILURE_RETRY(read(file, (char *)values + done, count * sizeof *values - done));
        if (got <= 0)
            return got < 0 ? klab_file_error("read", path) : KLAB_FAIL(KLAB_IO_ERROR, "%s was cut short", path);
        done += (size_t)got;
    }
    return klab_ok();
}

static klab_status read_doubles(int file, const char *path, double *buffer, size_t count) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return klab_file_error("read", path);
    const size_t file_bytes = (size_t)facts.st_size;
    if (file_bytes == 0 || file_bytes % sizeof *buffer != 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has %zu bytes, which is not one or more raw 8-byte doubles", path,
                         file_bytes);
    char start[6];
    if (pread(file, start, sizeof start, 0) == sizeof start && memcmp(start, "\x93NUMPY", sizeof start) == 0)
        return KLAB_FAIL(KLAB_INVALID, "%s has a NumPy header; write raw doubles with array.tofile()", path);

    const size_t held = klab_min(count, file_bytes / sizeof *buffer);
    const size_t shift = file_rotation && held > 1 ? 1 + file_rotation % (held - 1) : 0;
    if (held > 0) {
        KLAB_TRY(read_next(file, path, buffer + shift, held - shift));
        KLAB_TRY(read_next(file, path, buffer, shift));
    }
    for (size_t done = held; done < count; done *= 2)
        KLAB_TRY(klab_copy(KLAB_CPU, buffer + done, buffer, klab_min(done, count - done) * sizeof *buffer, NULL));
    return klab_ok();
}

klab_status klab_fill_data(double *buffer, size_t count, const char *data, uint64_t seed) {
    double (*const generator)(uint64_t, size_t) = strcmp(data, "smooth") == 0       ? smooth
                                                  : strcmp(data, "noisy") == 0      ? noisy
                                                  : strcmp(data, "repetitive") == 0 ? repetitive
                                                                                    : NULL;
    if (generator) {
#pragma omp parallel for schedule(static) if (count > THREADED_COUNT)
        for (size_t i = 0; i < count; i++)
            buffer[i] = generator(seed, i);
        return klab_ok();
    }
    const int file = open(data, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return klab_status_recode(KLAB_INVALID, klab_file_error("read", data));
    const klab_status status = read_doubles(file, data, buffer, count);
    close(file);
    return status;
}
