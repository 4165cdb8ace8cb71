# An agent that costs the machine next to nothing. Once the file `go` is in the given folder it prints events at the given
# rate, until `end` is. Each has its number and the time at which it was due, so an agent that is held up shows as lag too.
use strict;
use Time::HiRes qw(sleep time);

my ($folder, $rate) = @ARGV;
$| = 1;
my $usage = qq({"type":"usage","input":100,"output":20,"costUsd":0.001}\n);
print $usage;
sleep 0.5 until -e "$folder/go";

my ($start, $count) = (time + rand 1, 0);
until (-e "$folder/end") {
  my $due = $start + $count / $rate;
  my $wait = $due - time;
  sleep $wait if $wait > 0;
  my $words = sprintf 'event %d due %.0f', ++$count, 1000 * $due;
  # Of each twenty, eighteen are tool calls and their results, one is prose, and one closes a model turn.
  print $count % 20 == 0 ? $usage
    : $count % 20 == 19 ? qq({"type":"text","text":"$words"}\n)
    : $count % 2 ? qq({"type":"tool_call","id":"$count","name":"Bash","input":{"command":"$words"}}\n)
    : qq({"type":"tool_result","id":"@{[$count - 1]}","output":"$words"}\n);
}
print qq({"type":"result","ok":true,"summary":"$count events"}\n);
