#include "apps/lorenz96/crew.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

typedef struct task {
    void (*function)(void *job, size_t share);
    void *job;
    size_t share;
    sem_t *done;
} task;

static void run_task(void *data, void *unused) {
    (void)unused;
    const task *own = data;
    own->function(own->job, own->share);
    sem_post(own->done);
}

klab_status crew_open(crew *team, size_t size) {
    g_autoptr(GError) error = NULL;
    team->size = size;
    team->others = size > 1 ? g_thread_pool_new(run_task, NULL, (int)size - 1, true, &error) : NULL;
    return error ? KLAB_FAIL(KLAB_NO_MEMORY, "cannot start a thread: %s", error->message) : klab_ok();
}

void crew_close(crew *team) {
    if (team->others)
        g_thread_pool_free(team->others, false, true);
    *team = (crew){0};
}

void crew_run(const crew *team, void (*function)(void *job, size_t share), void *job) {
    task tasks[MAX_CREW];
    sem_t done;
    sem_init(&done, 0, 0);
    for (size_t share = 1; share < team->size; share++) {
        tasks[share] = (task){function, job, share, &done};
        g_thread_pool_push(team->others, &tasks[share], NULL);
    }
    function(job, 0);
    for (size_t share = 1; share < team->size; share++)
        TEMP_FAILURE_RETRY(sem_wait(&done));
    sem_destroy(&done);
}
