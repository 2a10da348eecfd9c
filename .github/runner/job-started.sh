#!/usr/bin/env bash
# A job-started hook for a bench's runner: it admits only trusted jobs. See docs/ci.md.
# Install a copy outside the runner's reach. In a checkout, a pull request could edit it.

case "${GITHUB_EVENT_NAME:-}/${GITHUB_REF_PROTECTED:-}" in
    push/true | schedule/true | workflow_dispatch/true) exit 0 ;;
esac
echo "This bench runs only pushes, schedules and manual runs on protected branches." >&2

# Failing is not enough: the runner would still run any step marked `if: always()`.
# So end the process that runs this job, which is the nearest ancestor of that name.
process=$PPID
while [ "$process" -gt 1 ]; do
    if [ "$(cat "/proc/$process/comm")" = Runner.Worker ]; then
        kill -KILL "$process"
        break
    fi
    process=$(awk '/^PPid:/ { print $2 }' "/proc/$process/status")
done
exit 1
