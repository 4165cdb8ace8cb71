# Says what a program finds in a container, as lines of NAME=VALUE, and ends with a line of JSON and a code of 7.
can_write() { (: >"$1/.probe") 2>/dev/null && rm "$1/.probe" && echo yes; }
status() { while read -r key value; do [ "$key" = "$1:" ] && echo "$value"; done </proc/self/status; }
cgroup() { for file; do cat "/sys/fs/cgroup/$file" 2>/dev/null && return; done; }

result=$1
shift
IFS= read -r prompt
echo "prompt=$prompt"
echo "arguments=$(printf '[%s]' "$@")"
echo "variable=$SIGNALBOX_PROBE"
echo "folder=$(pwd)"
echo "home=$HOME"
for folder in /workspace /home/agent /tmp / /signalbox; do echo "writes $folder=$(can_write "$folder")"; done
echo "user=$(status Uid)"
echo "capabilities=$(status CapEff)"
echo "no new privileges=$(status NoNewPrivs)"
echo "memory=$(cgroup memory.max memory/memory.limit_in_bytes)"
echo "processes=$(cgroup pids.max pids/pids.max)"
echo "own processes=$(ulimit -Hu 2>/dev/null || ulimit -Hp)"
echo "git=$(git --version 2>/dev/null)"
echo "node=$(/signalbox/node --version 2>/dev/null)"
printf '%s\n' "$result"
exit 7
