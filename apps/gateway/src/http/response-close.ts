import type { ServerResponse } from 'node:http';

/** Calls `listener` once, when the response has been sent or its connection has closed. */
export function onResponseClose(response: ServerResponse, listener: () => void): void {
  const { socket } = response.req;
  if (socket.destroyed || response.closed) return queueMicrotask(listener);
  if (response.socket) return void response.once('close', listener);
  // A pipelined response that has no socket yet emits no event when the connection closes.
  const notify = (): void => {
    socket.off('close', notify);
    response.off('close', notify);
    listener();
  };
  socket.setMaxListeners(0).once('close', notify);
  response.once('close', notify);
}
