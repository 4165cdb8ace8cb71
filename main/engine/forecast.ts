import { clearForLaunch } from '../dispatch/agent-plan.ts';
import { forgetReleased } from '../dispatch/claim/readings.ts';
import { type Placed, placeOpenItems } from '../dispatch/facts.ts';
import { makeOrder } from '../dispatch/order.ts';
import type { Context } from '../dispatch/project.ts';
import { buildPrompt } from '../dispatch/prompt.ts';
import { foreseePricedQueue, foreseeQueue } from '../dispatch/queue.ts';
import { foreseeNamed } from '../dispatch/requests.ts';
import { standingsOf } from '../dispatch/standings.ts';
import { Round } from '../dispatch/start.ts';
import { placeAfresh, readTracker, requireItem } from '../dispatch/sync.ts';
import type { Wait } from '../governance/admission.ts';
import { toMicros } from '../model/money.ts';
import { problemOf, type Refusal } from '../model/problem.ts';
import type { Caps, Choices, Harness, Order, Route } from '../model/run.ts';
import type { Preview } from '../model/views.ts';
import { billingOf } from './overview.ts';

/** One queued item in a dry run. */
export interface Forecast {
  item: string;
  title: string;
  /** Null for one that would start now. */
  waits: string | null;
  /** For those that would start, and for the first that replay cannot play. */
  launch: { route: Route; caps: Caps; prompt: string } | null;
}

/** What `run` would do, by the same rules and with the same refusals. It reads the tracker and writes nothing. */
export async function forecastQueue(
  context: Context,
  harness: Harness,
  workers: number | null,
  maxStarts: number,
): Promise<Forecast[]> {
  await forgetReleased(context);
  const round = new Round(context, workers);
  const queued = placeOpenItems(context, await readTracker(context)).filter(({ lane }) => lane === 'queued');
  const prospects = new Map(
    (await foreseePricedQueue(round, queued, harness)).map((prospect) => [prospect.placed, prospect]),
  );
  const forecasts: Forecast[] = [];
  let starts = 0;
  let refusal: Refusal | null = null;
  for (const placed of queued) {
    const prospect = prospects.get(placed);
    if (prospect && 'refusal' in prospect) {
      refusal ??= prospect.refusal;
      forecasts.push(await forecastItem(round, placed, undefined, prospect.refusal.message));
      continue;
    }
    const isNext = prospect?.wait === null && starts < maxStarts;
    const { eligible, status } = isNext ? await placeAfresh(context, placed.item) : placed;
    const wait = isNext ? await waitForAuthor(round, placed, prospect.order) : prospect?.wait;
    const waits = eligible ? (wait?.text ?? (isNext ? null : 'Next in line')) : status.text;
    const isShown = waits === null || (prospect?.wait?.kind === 'replay' && !forecasts.some(({ launch }) => launch));
    forecasts.push(await forecastItem(round, placed, isShown ? prospect?.order : undefined, waits));
    if (waits === null || (eligible && wait?.kind === 'approval')) starts += 1;
  }
  if (refusal && starts === 0) throw refusal;
  return forecasts;
}

/** What `dispatch` would do. */
export async function forecastNamed(
  context: Context,
  id: string,
  harness: Harness,
  choices: Choices,
): Promise<Forecast> {
  await forgetReleased(context);
  const round = new Round(context, null);
  const placed = await placeAfresh(context, await requireItem(context, id));
  const order = makeOrder(context.config, placed.item, harness, placed.note, choices);
  const waits = (foreseeNamed(round, placed, order) ?? (await waitForAuthor(round, placed, order)))?.text ?? null;
  const decision = round.foresee(placed, order, true, round.ledger());
  return forecastItem(round, placed, 'caps' in decision ? { ...order, caps: decision.caps } : order, waits);
}

/** All that is eligible and would run in turn under a harness, with the most that it could cost today. */
export async function previewHarness(context: Context, harness: Harness): Promise<Preview> {
  const { config } = context;
  const billing = billingOf(config, context.env);
  const round = new Round(context, Infinity);
  const ledger = round.ledger();
  const open = {
    ...ledger,
    stopped: false,
    paused: false,
    openPulls: -Infinity,
    todayMicros: -Infinity,
    weekMicros: -Infinity,
  };
  try {
    const prospects = [...foreseeQueue(round, standingsOf(context).inLane('queued'), harness, open)];
    const starting = prospects.flatMap((prospect) => ('order' in prospect && prospect.wait === null ? prospect : []));
    const refusal = prospects.find((prospect) => 'refusal' in prospect)?.refusal;
    const items = starting.map(({ placed: { item }, order }) => ({
      id: item.id,
      title: item.title,
      route: order.route,
      caps: order.caps,
    }));
    const left = Math.min(
      toMicros(config.budget.daily_usd) - ledger.todayMicros,
      toMicros(config.budget.weekly_usd) - ledger.weekMicros,
    );
    const capped = items.reduce((sum, { caps }) => sum + caps.budgetMicros, 0);
    const [first] = starting;
    const problem = first
      ? await clearForLaunch(context, first.placed.item.id, first.order).then(() => null, problemOf)
      : refusal
        ? problemOf(refusal)
        : null;
    return { items, maxMicros: harness === 'live' ? Math.max(0, Math.min(capped, left)) : 0, billing, problem };
  } catch (error) {
    return { items: [], maxMicros: 0, billing, problem: problemOf(error) };
  }
}

/** For an item that nothing else keeps from starting. */
async function waitForAuthor(round: Round, placed: Placed, order: Order): Promise<Wait | null> {
  const decision = round.foresee(placed, order, true, round.ledger(), await round.outsiderOf(placed));
  return 'wait' in decision && decision.wait.kind === 'approval' ? decision.wait : null;
}

async function forecastItem(
  round: Round,
  { item }: Placed,
  order: Order | undefined,
  waits: string | null,
): Promise<Forecast> {
  const forecast = { item: item.id, title: item.title, waits, launch: null };
  if (!order) return forecast;
  if (waits === null) await clearForLaunch(round.context, item.id, order);
  const prompt = await buildPrompt(round.context, item, order, await round.checkBase());
  return { ...forecast, launch: { route: order.route, caps: order.caps, prompt } };
}
