import { useQuery } from '@tanstack/react-query';
import { queries } from './client.ts';

const NONE: string[] = [];

/** The priority labels, most urgent first. */
export function usePriorities(): string[] {
  return useQuery(queries.fleet.overview.queryOptions({ select: (overview) => overview.priorities })).data ?? NONE;
}
