import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import { createTanstackQueryUtils } from '@orpc/tanstack-query';
import type { WindowClient } from '../../main/desktop/router.ts';
import { IN_WINDOW } from './host.ts';
import { socketLink } from './socket.ts';

function portLink(): RPCLink<object> {
  const { port1, port2 } = new MessageChannel();
  window.postMessage('signalbox:port', window.origin, [port2]);
  port1.start();
  return new RPCLink({ port: port1 });
}

/** `api.desktop` answers only in the window. */
export const api: WindowClient = createORPCClient(IN_WINDOW ? portLink() : socketLink());
export const queries = createTanstackQueryUtils(api);
