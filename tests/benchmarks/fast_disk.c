/* Preloaded into the server, so that a folder in memory takes SYNC_NANOSECONDS for each sync. */

#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

int fsync(int file) {
    struct timespec pause = {0, atol(getenv("SYNC_NANOSECONDS"))};
    /* By default a sleep may last 50 microseconds longer than it was asked to. */
    prctl(PR_SET_TIMERSLACK, 1);
    nanosleep(&pause, NULL);
    return 0;
}

int fdatasync(int file) { return fsync(file); }
