/*
 * A model of how the store publishes counts and recycles an id: export/store/store.c (pins), snapshot.c (the
 * reader) and runtime/compaction/ (the host). One id is issued to three methods in turn, and one bucket holds
 * what they counted. No reader waits for the host, so a host that is killed is one that takes no further step.
 *
 * Defining one of the FAULT_ names removes a safeguard, and must make the check fail.
 */
#define METHODS 3
#define NONE 0

/* The header. A manifest is a log and the number of buckets in its journal. */
byte commit, cleaned;
byte manifest_log[2], manifest_journal[2];
byte pinned_commit[2], pin_count[2];

byte log_names[2]; /* In each log, the method that has the id, or NONE. */
byte counter, bucket, journal[2];

/* The truth, which only the assertions see. Method m runs m times. */
byte runs;

active proctype host()
{
    byte method, pass, next;

    for (method : 1 .. METHODS) {
        log_names[manifest_log[commit % 2]] = method;
        for (pass : 1 .. method) {
            d_step { counter++; runs++ }
        }

        /* The method is retired. Until the commit, the round writes only where readers do not look. */
        next = (commit + 1) % 2;
#ifdef FAULT_NO_JOURNAL
        bucket = bucket + counter;
        journal[next] = bucket;
#else
        journal[next] = bucket + counter;
#endif
        log_names[next] = NONE;
        manifest_log[next] = next;
        manifest_journal[next] = 1;
        commit++;

        if
        :: pinned_commit[1 - next] != commit - 1 || pin_count[1 - next] == 0
#ifndef PATIENT_HOST
        :: true /* It has waited long enough, and breaks the pins. */
#endif
        fi;
#ifndef FAULT_SILENT_CLEANING
        cleaned = commit;
#endif
        bucket = journal[next];
#ifndef FAULT_DIRTY_ID
        counter = 0;
#endif
        log_names[1 - next] = NONE
    }
}

inline change_pins(change)
{
    d_step {
        pinned = pinned_commit[seen % 2] <= seen;
        if
        :: pinned_commit[seen % 2] < seen -> pinned_commit[seen % 2] = seen; pin_count[seen % 2] = change
        :: pinned_commit[seen % 2] == seen -> pin_count[seen % 2] = pin_count[seen % 2] + change
        :: else
        fi
    }
}

active [READERS] proctype reader()
{
    byte least = runs, seen, log, journalled, method, live, archived;
    bool pinned;

    do
    :: seen = commit;
       change_pins(1);
       if
#ifndef FAULT_NO_SECOND_LOOK
       :: seen != commit && pinned -> change_pins(-1)
       :: seen != commit && !pinned
#endif
       :: else -> break
       fi
    od;
    log = manifest_log[seen % 2];
    journalled = manifest_journal[seen % 2];
    method = log_names[log];
    live = (method == NONE -> 0 : counter);
    archived = bucket;
    archived = (journalled -> journal[seen % 2] : archived);
    if
    :: cleaned <= seen -> assert(live <= method && least <= live + archived && live + archived <= runs)
    :: else ->
#ifdef PATIENT_HOST
       assert(false) /* A pin that the host respects always holds. */
#else
       skip /* The real reader starts again. */
#endif
    fi;
    change_pins(-1)
}
