import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { troubleControls, worldControls } from './controls.ts';
import { feedbackControls, LOG_PATH, serveLog } from './feedback.ts';
import { answerGraphql } from './graphql.ts';
import { mergingControls } from './merging.ts';
import { loadOpenapi } from './openapi.ts';
import { Payloads } from './payloads.ts';
import { relationControls } from './relations.ts';
import { notFound, refuse } from './replies.ts';
import { answerRest, matchRoute } from './rest.ts';
import { talkControls } from './talk.ts';
import { Trouble } from './trouble.ts';
import { World } from './world.ts';

const API_VERSION = '2022-11-28';

/**
 * GitHub's API for one repository, on loopback, over a real bare repository. Every exchange is checked against
 * GitHub's published schemas, and `close` throws if one broke them. With `enterprise` it has Enterprise Server's URLs.
 */
export async function startGithubFake({ bareRepo, repo = 'acme/shop', token = 'test-token', enterprise = false }) {
  /** A test may change these at any time. Setting `appToken` makes the token an App's. */
  const settings = {
    token,
    visible: true,
    archived: false,
    hasIssues: true,
    drafts: true,
    rulesets: true,
    // Each is `present`, `absent` or `summary-only`.
    dependencies: 'present',
    subIssues: enterprise ? 'summary-only' : 'present',
    cursors: !enterprise,
    deepestPage: 99,
  };
  const world = new World(bareRepo, repo, settings);
  const trouble = new Trouble();
  const openapi = loadOpenapi();
  /** In order of arrival. The status is null until the reply is sent, and for ever if none is. */
  const requests = [];
  const violations = [];

  const server = createServer((incoming, outgoing) => {
    serve(incoming, outgoing).catch((error) => {
      violations.push(`${incoming.method} ${incoming.url}: the fake failed: ${error.stack}`);
      outgoing.destroy();
    });
  });
  // Otherwise a busy machine can reuse a connection just as the server closes it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const [restPrefix, graphqlPath] = enterprise ? ['/api/v3', '/api/graphql'] : ['', '/graphql'];
  const api = origin + restPrefix;
  const context = { world, api, payloads: new Payloads(world, origin, api) };

  async function serve(incoming, outgoing) {
    const request = await read(incoming);
    if (request === null) return;
    const { method, path, query, body, route } = request;
    const entry = { method, path, query, body, status: null };
    requests.push(entry);
    if (trouble.isDown) return void outgoing.destroy();

    const line = `${method} ${incoming.url}`;
    const report = (problems: string[] = []) => violations.push(...problems.map((problem) => `${line}: ${problem}`));
    if (path.startsWith(LOG_PATH)) return serveLog(world, request, outgoing, report);
    if (request.headers['x-github-api-version'] !== API_VERSION) report(['the API version is not pinned']);
    if (route) report(openapi?.checkRequest({ ...route, query, body }));

    const arranged = trouble.take(line);
    await arranged.hold?.();
    const reply = arranged.reply ?? (await answer(request, report));
    if (route) report(openapi?.checkResponse(route, reply));
    if (arranged.drop) return void outgoing.destroy();

    entry.status = reply.status;
    // The world's clock runs ahead of the real one, and reviews are compared with it.
    if (path.endsWith('/reviews')) outgoing.setHeader('date', new Date(world.nextTime()).toUTCString());
    outgoing.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
    outgoing.end(JSON.stringify(reply.body));
  }

  /** Null where the client went away first, as a killed one does. */
  async function read(incoming) {
    const { method, headers } = incoming;
    const { pathname: path, searchParams } = new URL(incoming.url, origin);
    const sent = await text(incoming).catch((error) => {
      if (error.code !== 'ECONNRESET') throw error;
      return null;
    });
    if (sent === null) return null;
    const route = path.startsWith(restPrefix) ? matchRoute(method, path.slice(restPrefix.length)) : null;
    const body = sent === '' ? undefined : JSON.parse(sent);
    return { method, path, headers, route, body, query: Object.fromEntries(searchParams) };
  }

  async function answer(request, report) {
    const given = request.headers.authorization?.replace(/^(bearer|token) /i, '');
    if (given !== settings.token) return refuse(401, 'Bad credentials');
    const limited = trouble.limited();
    if (limited) return limited;
    if (request.route) return lagging(request, answerRest(request, context));
    if (request.method === 'POST' && request.path === graphqlPath) return answerGraphql(request, context, report);
    report(['the fake has no such route']);
    return notFound();
  }

  /** What a read is told in place of the `truth`, while reads lag. */
  function lagging(request, truth) {
    const { lag } = trouble;
    if (request.method !== 'GET' || !lag?.isStale()) return truth;
    const stale = answerRest(request, { api, world: lag.replica, payloads: new Payloads(lag.replica, origin, api) });
    if (stale.headers?.etag !== truth.headers?.etag) lag.lies += 1;
    return stale;
  }

  return {
    url: api,
    token,
    repo,
    settings,
    requests,
    violations,
    /** How many requests have counted against an hourly limit, REST's or GraphQL's. A 304 does not. */
    quotaUsed: () => requests.filter(({ status }) => status !== 304).length,
    ...worldControls(world),
    ...relationControls(world),
    ...mergingControls(world),
    ...feedbackControls(world),
    ...talkControls(world, requests),
    ...troubleControls(trouble, world),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      if (violations.length > 0) throw new Error(`GitHub's schemas were broken:\n${violations.join('\n')}`);
    },
  };
}
