import { isDeepStrictEqual } from 'node:util';
import { ORPCError, type RouterClient } from '@orpc/server';
import { useEffect, useEffectEvent, useState } from 'react';
import type { Router } from '../api/router.ts';
import { asRecord } from '../model/json.ts';
import { problemOf } from '../model/problem.ts';

export type Api = RouterClient<Router>;

export interface Live<Value> {
  value?: Value;
  problem?: string;
}

/** Reads again after every change in the project. What was read under another `key` is never returned. */
export function useLive<Value>(api: Api, key: string, read: () => Promise<Value>): Live<Value> {
  const [last, setLast] = useState<Live<Value> & { key: string }>();
  const readNow = useEffectEvent(read);
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const show = (live: Live<Value>): void => {
      const next = { key, ...live };
      // Drawing shares a process with the driver, and most changes are to something else.
      if (!signal.aborted) setLast((shown) => (isDeepStrictEqual(shown, next) ? shown : next));
    };
    const fail = (error: unknown): void => show({ problem: explain(error) });
    const follow = async (): Promise<void> => {
      for await (const _ of await api.changes(undefined, { signal }))
        await readNow().then((value) => show({ value }), fail);
    };
    follow().catch(fail);
    return () => controller.abort();
  }, [api, key]);
  return last?.key === key ? last : {};
}

export function explain(error: unknown): string {
  const fix = error instanceof ORPCError ? asRecord(error.data).fix : null;
  return [problemOf(error).message, typeof fix === 'string' ? fix : []].flat().join(' ');
}
