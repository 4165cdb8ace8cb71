import { RPCHandler } from '@orpc/server/message-port';
import { isOwnPage } from './page.ts';
import { windowRouter, type WindowContext } from './router.ts';

/** Serves the router on each port that the window's own page hands over. */
export function serveApi(context: WindowContext): void {
  const handler = new RPCHandler(windowRouter);
  const contents = context.window.webContents;
  contents.ipc.on('signalbox:port', ({ senderFrame, ports: [port] }) => {
    if (port === undefined) return;
    if (senderFrame !== contents.mainFrame || !isOwnPage(senderFrame.url)) return port.close();
    handler.upgrade(port, { context });
    port.start();
  });
}
