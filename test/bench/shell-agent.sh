# The least that an agent can be. It notes when it started, in milliseconds, beside the repository.
date +%s%3N > "$1/$SIGNALBOX_ITEM.started"
echo work > "work-$SIGNALBOX_ITEM.txt"
echo '{"type":"tool_call","id":"1","name":"Bash","input":{"command":"work"}}
{"type":"tool_result","id":"1","output":"ok"}
{"type":"usage","input":100,"output":20,"costUsd":0.01}
{"type":"result","ok":true,"summary":"Did the work."}'
