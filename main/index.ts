import { startDesktop } from './desktop/app.ts';
import { projectArgument } from './desktop/arguments.ts';

startDesktop(projectArgument(process.argv));
