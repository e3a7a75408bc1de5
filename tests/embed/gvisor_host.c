/* Runs a command on a kernel that refuses what gVisor does, with the same errors. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The system call fails whenever that argument, of which the first is 0, has that value. */
static int refuse(unsigned call, unsigned argument, unsigned value, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (unsigned)offsetof(struct seccomp_data, args) + 8 * argument),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
}

int main(int argc, char **argv)
{
    if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return 125;
    if (refuse(SYS_lseek, 2, SEEK_DATA, EINVAL) || refuse(SYS_fcntl, 1, F_OFD_SETLKW, EINVAL))
        return 125;
    if (refuse(SYS_madvise, 2, MADV_WIPEONFORK, EINVAL) || refuse(SYS_madvise, 2, MADV_REMOVE, ENOSYS))
        return 125;
    if (lseek(memfd_create("probe", MFD_CLOEXEC), 0, SEEK_DATA) != -1 || errno != EINVAL)
        return 125;
    execvp(argv[1], argv + 1);
    return 127;
}
