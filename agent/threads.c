#include "agent/threads.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/thread_name.h"

extern __thread char runtime_thread[] FROM_RUNTIME(CLR_LINK_CURRENT_THREAD);
void *thread_static_storage(void) FROM_RUNTIME(CLR_LINK_THREAD_STATICS);
NEEDS("whole stacks during a collection", CLR_LINK_CURRENT_THREAD);
NEEDS("managed thread names", CLR_LINK_THREAD_STATICS " " WRAPPED(CLR_LINK_THREAD_SHUTDOWN));
NEEDS("managed thread names", WRAPPED(CLR_LINK_REGISTER_STATICS) "|!" CLR_LINK_REGISTER_STATICS);

pthread_mutex_t agent_lock = PTHREAD_MUTEX_INITIALIZER;
struct agent_thread *first_thread;
static struct agent_thread *spare_records;
static size_t foreign_count; /* of records whose threads do not report their end */
static pthread_key_t end_key;
static atomic_bool has_key;
static void (*exit_callback)(void);

static __thread struct agent_thread *own_record;
static __thread bool has_ended, hides_children, was_started_hidden;

/* SplitMix64. */
double random_fraction(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)(((bits ^ bits >> 31) >> 11) + 1) * 0x1p-53;
}

static struct agent_thread *find_record(uint32_t id)
{
    struct agent_thread *thread = first_thread;
    while (thread && thread->id != id)
        thread = thread->next;
    return thread;
}

/* Zeroed, but for its side stacks. */
static struct agent_thread *new_record(void)
{
    struct agent_thread *thread = spare_records;
    if (thread) {
        struct side_stacks side = thread->side;
        spare_records = thread->next;
        memset(thread, 0, sizeof *thread);
        thread->side = side;
        return thread;
    }
    thread = calloc(1, sizeof *thread);
    if (thread && side_stacks_open(&thread->side))
        return thread;
    free(thread);
    return NULL;
}

static struct agent_thread *add_foreign_thread(uint32_t id)
{
    struct agent_thread *thread = new_record();
    if (!thread)
        return NULL;
    thread->random_state = clock_now() + ((uint64_t)id << 40);
    thread->id = id;
    thread->link = &first_thread;
    thread->next = first_thread;
    if (first_thread)
        first_thread->link = &thread->next;
    first_thread = thread;
    foreign_count++;
    return thread;
}

static void report_last_samples(void *thread)
{
    cpu_clock_leave(thread);
    wall_clock_leave(thread);
}

static void remove_record(struct agent_thread *thread)
{
    if (!thread->reports_its_end)
        foreign_count--;
    thread->id = 0;
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    thread->next = spare_records;
    spare_records = thread;
}

/* One store forgets the stack, so the thread's signal handler may come at any point. */
static void forget_identity(struct agent_thread *thread)
{
    thread->stack.high = 0;
    thread->name_due_ns = thread->name_pause_ns = 0;
    thread->wall.phase = WALL_UNKNOWN;
}

void threads_invalidate_foreign(void)
{
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next)
        if (!thread->reports_its_end)
            forget_identity(thread);
}

static void report_end(void *record)
{
    struct agent_thread *thread = record;
    pthread_mutex_lock(&agent_lock);
    has_ended = true;
    own_record = NULL;
    side_stacks_run(&thread->side, report_last_samples, thread);
    side_stacks_uninstall(&thread->side);
    remove_record(thread);
    pthread_mutex_unlock(&agent_lock);
    if (exit_callback)
        exit_callback();
}

bool thread_has_exit_callback(void)
{
    return own_record && exit_callback;
}

static struct agent_thread *enrol(bool is_hidden)
{
    if (has_ended || !has_key)
        return NULL;
    uint32_t id = (uint32_t)syscall(SYS_gettid);
    pthread_mutex_lock(&agent_lock);
    struct agent_thread *thread = foreign_count ? find_record(id) : NULL;
    if (thread) /* perhaps that of an earlier thread with this id */
        forget_identity(thread);
    else
        thread = add_foreign_thread(id);
    if (thread && pthread_setspecific(end_key, thread) == 0) {
        foreign_count--;
        thread->reports_its_end = true;
        thread->is_hidden = is_hidden;
        thread->runtime_thread = (uint64_t)runtime_thread;
        thread->statics_root = thread_static_storage ? (uint64_t)thread_static_storage() : 0;
        side_stacks_install(&thread->side);
        cpu_clock_join(thread);
        own_record = thread;
    }
    pthread_mutex_unlock(&agent_lock);
    return own_record;
}

struct agent_thread *thread_current(void)
{
    return own_record ? own_record : enrol(false);
}

bool thread_run_hook(void (*work)(void *), void *context)
{
    int saved_errno = errno;
    struct agent_thread *thread = thread_current();
    errno = saved_errno;
    if (thread)
        side_stacks_run(&thread->side, work, context);
    return thread;
}

void aotsym_run_on_side_stack(void (*work)(void *), void *context)
{
    if (!thread_run_hook(work, context))
        work(context);
}

/* The child has none of the threads that may have held the lock. */
static void after_fork(void)
{
    pthread_mutex_init(&agent_lock, NULL);
    dispatch_forget_subscribers();
}

void threads_start(void (*callback)(void))
{
    exit_callback = callback;
    has_key = pthread_key_create(&end_key, report_end) == 0;
    pthread_atfork(NULL, NULL, after_fork);
    thread_current();
}

static size_t count_tasks(DIR *tasks)
{
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));)
        if (entry->d_name[0] != '.')
            count++;
    rewinddir(tasks);
    return count;
}

void threads_rescan(void)
{
    size_t known = 0;
    for (struct agent_thread *thread = first_thread, *next; thread; thread = next) {
        next = thread->next;
        if (thread->reports_its_end || clock_read(clock_of_thread(thread->id))) {
            known++;
        } else {
            report_last_samples(thread);
            remove_record(thread);
        }
    }

    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    bool has_unknown_threads = count_tasks(tasks) != known;
    for (struct dirent *entry; has_unknown_threads && (entry = readdir(tasks));) {
        uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);
        struct agent_thread *foreign = id && !find_record(id) ? add_foreign_thread(id) : NULL;
        if (foreign)
            cpu_clock_join(foreign);
    }
    closedir(tasks);
}

struct launch {
    void *(*run)(void *);
    void *argument;
    bool is_hidden;
};

/* It ends in a jump, and so leaves no frame under the thread's own. */
static void *launch_thread(void *block)
{
    struct launch *launch = block;
    void *(*run)(void *) = launch->run, *argument = launch->argument;
    was_started_hidden = launch->is_hidden;
    enrol(launch->is_hidden);
    free(launch);
    return run(argument);
}

WRAPPER("pthread_create", int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *argument)
{
    struct launch *launch = malloc(sizeof *launch);
    if (!launch)
        return real_pthread_create(thread, attributes, run, argument);
    *launch = (struct launch){run, argument, hides_children};
    int error = real_pthread_create(thread, attributes, launch_thread, launch);
    if (error)
        free(launch);
    return error; /* NOLINT(clang-analyzer-unix.Malloc): the thread frees it */
}

/* An optimised program keeps its thread statics in one object, and says where. */
WRAPPER(CLR_LINK_REGISTER_STATICS, void, register_statics, void *root, void *module)
{
    real_register_statics(root, module);
    struct agent_thread *thread = thread_current();
    if (thread)
        thread->statics_root = (uint64_t)root;
}

static void take_last_name(void *thread)
{
    thread_name_refresh(thread);
}

/* Afterwards the collector no longer updates the thread's roots. */
WRAPPER(CLR_LINK_THREAD_SHUTDOWN, void, thread_shutdown, void *runtime_record)
{
    if (own_record) {
        pthread_mutex_lock(&agent_lock);
        if (dispatch_has_subscribers())
            side_stacks_run(&own_record->side, take_last_name, own_record);
        own_record->statics_root = 0;
        own_record->name_due_ns = UINT64_MAX;
        pthread_mutex_unlock(&agent_lock);
    }
    real_thread_shutdown(runtime_record);
}

void threads_hide_children(bool hide)
{
    hides_children = hide;
}

bool thread_serves_diagnostics(void)
{
    return was_started_hidden;
}

bool thread_start_own(void *(*run)(void *))
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    hides_children = true;
    bool ok = wrap_pthread_create(&thread, NULL, run, NULL) == 0;
    hides_children = false;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (ok)
        pthread_detach(thread);
    return ok;
}

void aotsym_thread_set_label(const struct thread_label *label)
{
    struct agent_thread *thread = thread_current();
    if (!thread)
        return;
    unsigned other = !atomic_load_explicit(&thread->label_index, memory_order_relaxed);
    thread->labels[other] = label ? *label : (struct thread_label){0};
    atomic_store_explicit(&thread->label_index, other, memory_order_release);
}
