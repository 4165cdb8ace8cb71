import type { Command } from 'commander';

export function addSpendCommands(_program: Command): void {}
