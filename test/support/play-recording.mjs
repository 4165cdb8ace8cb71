// Stands in for an agent CLI: prints a recorded stream and ends as the recorded process did.
import { readFileSync, writeSync } from 'node:fs';

const [path, ending] = process.argv.slice(2);
const { exitCode, signal, stderr = '' } = JSON.parse(ending);
// The keeper may interrupt it. The recording is what the CLI printed regardless.
process.on('SIGINT', () => {});
await new Promise((resolve) => process.stdout.write(readFileSync(path), resolve));
writeSync(2, stderr);
if (signal) process.kill(process.pid, signal);
else process.exit(exitCode);
