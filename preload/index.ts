import { ipcRenderer } from 'electron';

// A port cannot cross contextBridge, so the page posts it to itself and it is forwarded from here.
window.addEventListener('message', (event) => {
  if (event.source === window && event.data === 'signalbox:port') {
    ipcRenderer.postMessage('signalbox:port', null, [...event.ports]);
  }
});
