import type { Command } from 'commander';

export function addTuiCommands(_program: Command): void {}
