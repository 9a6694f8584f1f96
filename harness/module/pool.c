#include "harness/module/pool.h"

#include <string.h>

#include "harness/module/cache.h"

enum { WAIT_MICROSECONDS = 100000 };

struct klab_pool {
    klab_compiler compiler;
    klab_installation installation;
    char *first;
    const volatile sig_atomic_t *interrupt;
    volatile sig_atomic_t stop; /* The signal for the compilers. */
    GHashTable *tasks;          /* By their macros. */
    GAsyncQueue *ended;
    size_t running;
};

/* Its thread has it until it puts it into `ended`, but for `result`. */
typedef struct task {
    klab_pooled result;
    klab_pool *pool;
    klab_compiler compiler;
    GThread *thread;
    GString *messages;
    char *path;
    klab_status status;
} task;

static void task_free(void *pointer) {
    task *t = pointer;
    if (t->thread)
        g_thread_join(t->thread);
    klab_compiler_free(&t->compiler);
    klab_text_free(&t->messages);
    g_free(t->path);
    g_free(t->result.error);
    g_free(t);
}

klab_status klab_pool_open(klab_pool **pool, const klab_module_request *request, const char *first) {
    klab_pool *p = g_new(klab_pool, 1);
    *p = (klab_pool){.first = g_strdup(first),
                     .interrupt = request->interrupt,
                     .tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, task_free),
                     .ended = g_async_queue_new()};
    klab_status status = klab_installation_read(&p->installation);
    if (!klab_failed(status))
        status = klab_compiler_choose(&p->compiler, request->origin, request->archs);
    if (klab_failed(status))
        g_clear_pointer(&p, klab_pool_free);
    *pool = p;
    return status;
}

void klab_pool_free(klab_pool *pool) {
    if (!pool)
        return;
    pool->stop = SIGTERM;
    g_hash_table_unref(pool->tasks);
    g_async_queue_unref(pool->ended);
    klab_compiler_free(&pool->compiler);
    klab_installation_free(&pool->installation);
    g_free(pool->first);
    g_free(pool);
}

/* A candidate from an edited source would be held against a default from the old one. */
static klab_status require_same_source(const klab_compilation *job, const task *t) {
    const klab_compilation first = {.compiler = &t->pool->compiler, .installation = job->installation};
    if (klab_cache_is_current(&first, t->pool->first) && (!t->path || klab_cache_is_current(job, t->path)))
        return klab_ok();
    return KLAB_FAIL(KLAB_IO_ERROR, "%s, or a file that it needs, changed before all its knobs' values were compiled",
                     klab_word(job->compiler->sources, 0));
}

static void *compile_task(void *pointer) {
    task *t = pointer;
    const klab_compilation job = {&t->compiler, &t->pool->installation, &t->pool->stop, true, t->messages};
    KLAB_LOCAL_WORDS(dependencies);
    t->status = klab_cache_module(&job, &t->path, dependencies);
    const klab_status same = require_same_source(&job, t);
    t->status = klab_failed(same) ? same : t->status;
    g_async_queue_push(t->pool->ended, t);
    return NULL;
}

const klab_pooled *klab_pool_find(const klab_pool *pool, const char *macros) {
    const task *t = g_hash_table_lookup(pool->tasks, macros);
    return t ? &t->result : NULL;
}

const klab_pooled *klab_pool_start(klab_pool *pool, const char *macros) {
    task *t = g_new0(task, 1);
    t->pool = pool;
    t->messages = g_string_new(NULL);
    klab_compiler_with_macros(&t->compiler, &pool->compiler, macros);
    g_hash_table_insert(pool->tasks, g_strdup(macros), t);
    pool->running++;
    t->thread = g_thread_new("klab-compile", compile_task, t);
    return &t->result;
}

size_t klab_pool_running(const klab_pool *pool) {
    return pool->running;
}

/* The linker's own line says more than the "error" with which its driver ends. */
static char *first_error(const task *t) {
    g_auto(GStrv) lines = g_strsplit(t->messages->str, "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_regex_match_simple("\\b(error|fatal)\\b[^:]*:|undefined reference", *line, G_REGEX_RAW, 0))
            return g_strdup(*line);
    return g_strdup(*lines ? *lines : t->status.message);
}

klab_status klab_pool_collect(klab_pool *pool, bool waits) {
    task *t = g_async_queue_timeout_pop(pool->ended, waits ? WAIT_MICROSECONDS : 0);
    for (; t && !*pool->interrupt; t = g_async_queue_try_pop(pool->ended)) {
        g_thread_join(g_steal_pointer(&t->thread));
        pool->running--;
        if (t->status.code != KLAB_INVALID)
            KLAB_TRY(t->status);
        t->result = (klab_pooled){.is_done = true,
                                  .path = klab_failed(t->status) ? NULL : t->path,
                                  .error = klab_failed(t->status) ? first_error(t) : NULL};
    }
    return *pool->interrupt ? KLAB_FAIL(KLAB_FAULT, "interrupted") : klab_ok();
}
