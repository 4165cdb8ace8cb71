import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/message-port';
import { createTanstackQueryUtils } from '@orpc/tanstack-query';
import type { WindowClient } from '../../main/desktop/router.ts';

function connect(): WindowClient {
  const { port1, port2 } = new MessageChannel();
  window.postMessage('signalbox:port', window.origin, [port2]);
  port1.start();
  return createORPCClient(new RPCLink({ port: port1 }));
}

export const api = connect();
export const queries = createTanstackQueryUtils(api);
