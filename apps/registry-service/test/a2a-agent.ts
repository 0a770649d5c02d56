import { EventEmitter, once } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, type AgentExecutor } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';

/** The message text selects the behavior: `hello`, `ask`, `fail` or `hang`. Other text is uppercased in a task. */
function createExecutor(): AgentExecutor {
  const cancellations = new EventEmitter();
  return {
    async execute({ userMessage, taskId, contextId, task }, bus) {
      const [first, ...attached] = userMessage.parts;
      const text = String(first?.content?.value);
      const createTextMessage = (text: string) => ({
        messageId: crypto.randomUUID(),
        role: 'ROLE_AGENT',
        contextId,
        parts: [{ text }],
      });
      const publishStatus = (state: string, message?: object) =>
        bus.publish(
          AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: { state, message } })),
        );

      if (text === 'hello') {
        bus.publish(AgentEvent.message(Message.fromJSON(createTextMessage('Hello back'))));
        return bus.finished();
      }
      bus.publish(
        AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } })),
      );
      publishStatus('TASK_STATE_WORKING');
      if (text === 'ask') {
        publishStatus('TASK_STATE_INPUT_REQUIRED', createTextMessage('Which city?'));
      } else if (text === 'fail') {
        publishStatus('TASK_STATE_FAILED', createTextMessage('No luck'));
      } else if (text === 'hang') {
        await once(cancellations, taskId);
        publishStatus('TASK_STATE_CANCELED');
      } else {
        const artifact = { artifactId: 'answer', parts: [{ text: text.toUpperCase() }] };
        const update = TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact });
        update.artifact!.parts.push(...attached);
        bus.publish(AgentEvent.artifactUpdate(update));
        publishStatus('TASK_STATE_COMPLETED');
      }
      bus.finished();
    },
    async cancelTask(taskId) {
      cancellations.emit(taskId);
    },
  };
}

/** Agents on the official SDK: `/modern` speaks only A2A 1.0, and `/legacy` only 0.3. Tests add routes to `app`. */
export async function startAgents() {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const received: IncomingHttpHeaders[] = [];
  app.post('*path', (request, _response, next) => {
    received.push(request.headers);
    next();
  });

  const common = {
    description: 'Repeats what it is told, louder',
    version: '2.0.0',
    capabilities: { streaming: true },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'shout', name: 'Shout', description: 'Turns text to capitals', tags: ['text'] }],
  };
  for (const [name, protocolVersion] of Object.entries({ modern: '1.0', legacy: '0.3' })) {
    const supportedInterfaces = [{ url: `${url}/${name}/rpc`, protocolBinding: 'JSONRPC', protocolVersion }];
    const card = AgentCard.fromJSON({ ...common, name, supportedInterfaces });
    const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), createExecutor());
    const legacyCompat = { enabled: name === 'legacy' };
    app.use(
      `/${name}/rpc`,
      jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }),
    );
    if (name === 'modern')
      app.use('/modern/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  }
  app.get('/legacy/.well-known/agent.json', (_request, response) => {
    response.json({ ...common, name: 'legacy', url: `${url}/legacy/rpc`, protocolVersion: '0.3.0' });
  });

  function stop() {
    server.closeAllConnections();
    server.close();
  }
  return { app, url, received, stop };
}
