import { refuse } from './replies.ts';

/** Seeds and inspects the fake, and acts as a person on the website would. Numbers may be given as strings. */
export function worldControls(world) {
  const view = (record) => {
    const { pull, ...fields } = structuredClone({ ...record, blockedBy: undefined, subIssues: undefined });
    return pull ? { ...fields, ...pull, state: pull.mergedAt ? 'merged' : fields.state } : fields;
  };
  const current = () => {
    world.followPushes();
    return world.present();
  };
  const one = (number) => {
    world.followPushes();
    return view(world.record(number));
  };
  const onRecord =
    (act) =>
    (number, ...args) => {
      act(world.record(number), ...args);
    };

  return {
    /** Takes `{ title, body, labels, author, state, stateReason }`, all optional, and returns the number. */
    addIssue: (fields = {}) => world.add(fields).number,
    /** Takes `{ branch, base, title, body, draft, labels, fork }` and returns the number. */
    addPull: (fields) => world.addPull(fields).number,
    /** Returns the comment's id. An author whose name ends in `[bot]` is a bot, as is one given to `addBot`. */
    addComment: (number, body, author) => world.addComment(world.record(number), body, author).id,
    editComment: (id, body) => world.editComment(id, body),
    addBot: (login) => void world.bots.add(login),
    addLabels: onRecord((record, names, actor) => world.addLabels(record, names, actor)),
    removeLabel: onRecord((record, name) => world.removeLabel(record, name)),
    editIssue: onRecord((record, fields) => world.edit(record, fields)),
    closeIssue: onRecord((record, reason) => world.setState(record, 'closed', reason)),
    reopenIssue: onRecord((record) => world.setState(record, 'open')),
    deleteIssue: onRecord((record) => world.edit(record, { gone: 'deleted' })),
    transferIssue: onRecord((record) => world.edit(record, { gone: 'transferred' })),
    closePull: onRecord((record) => world.setState(record, 'closed')),
    /** Really merges, by `merge` unless told `squash` or `rebase`, and closes the issues that the body says it closes. */
    mergePull: onRecord((record, method) => world.merge(record, method)),
    /** The role is admin, maintain, write, triage or read. The token's own account is `operator`. */
    setCollaborator(login, role) {
      world.collaborators.set(login, role);
    },
    renameRepo(repo) {
      world.formerNames.push(world.repo);
      world.repo = repo;
    },

    issue: one,
    pull: one,
    issues: () => current().flatMap((record) => (record.pull ? [] : view(record))),
    pulls: () => current().flatMap((record) => (record.pull ? view(record) : [])),
    comments: (number) => one(number).comments,
    labels: () => structuredClone(world.labels),
  };
}

/** `match` is a regular expression over `METHOD /path?query`. */
export function troubleControls(trouble, world) {
  return {
    /** Cuts every connection. It keeps its port, which another test could otherwise take. */
    goDown() {
      trouble.isDown = true;
    },
    comeBack() {
      trouble.isDown = false;
    },
    /** Answers without carrying the request out. */
    failNext(match, { status = 500, message = 'Server Error', body, headers, times = 1 } = {}) {
      trouble.arrange(match, times, { reply: { status, headers, body: body ?? refuse(status, message).body } });
    },
    /** Carries the request out, and then cuts the connection. */
    dropNextReply(match, { times = 1 } = {}) {
      trouble.arrange(match, times, { drop: true });
    },
    /** Keeps a request waiting, before it is carried out, until `release`. */
    holdNext(match) {
      const [arrival, release] = [Promise.withResolvers(), Promise.withResolvers()];
      const hold = () => {
        arrival.resolve();
        return release.promise;
      };
      trouble.arrange(match, 1, { hold });
      return { arrived: arrival.promise, release: release.resolve };
    },
    /** For the next request that matches: `{ hold, reply, drop }`, which the three above are made of. Returns how to call it off. */
    onNext(match, effect) {
      const arranged = trouble.arrange(match, 1, effect);
      return () => void (arranged.times = 0);
    },
    /** Until `end`, the reads for which `isStale` says so are answered as of now. `lies` counts those that differed. */
    lag(isStale = () => true) {
      world.followPushes();
      const lag = (trouble.lag = { replica: world.frozen(), isStale, lies: 0 });
      return { lies: () => lag.lies, end: () => (trouble.lag = trouble.lag === lag ? null : trouble.lag) };
    },
    /** Refuses everything for that long. Zero lifts it. */
    rateLimit({ kind = 'primary', seconds = 3600 } = {}) {
      trouble.limit(kind, seconds === 0 ? -1 : seconds);
    },
  };
}
