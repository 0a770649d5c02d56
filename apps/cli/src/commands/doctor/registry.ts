import { randomUUID } from 'node:crypto';
import type { HttpClient } from '@toolgate/client/http';
import type { Settings } from '@toolgate/config';
import { AgentOperations, type AgentSettings } from '@toolgate/contracts/registry';
import { readSkillDirectories } from '@toolgate/registry-service';
import type { Finding } from './finding.ts';

export function checkSkills(settings: Settings): Promise<Finding[]> {
  return Array.fromAsync(readSkillDirectories(settings), ([directory, bundle]): Finding =>
    bundle instanceof Error
      ? { check: `skill in ${directory}`, status: 'problem', message: bundle.message }
      : { check: `skill ${bundle.name}`, status: 'ok', message: directory },
  );
}

/** A config agent whose card cannot be fetched is only logged. Registering it gives the reason. */
async function getRegistrationError(temporaryGateway: HttpClient, agent: AgentSettings): Promise<string> {
  const copy = { ...agent, agent_id: undefined, agent_name: randomUUID() };
  return temporaryGateway.request(AgentOperations.create, copy).then(
    () => 'Its card was fetched only after startup, or another agent has its name or id.',
    (error: Error) => error.message,
  );
}

/** `temporaryGateway` must be serving the config in `settings`. */
export async function checkAgents(temporaryGateway: HttpClient, settings: Settings): Promise<Finding[]> {
  const { agents, agent_list, toolgate } = settings.current;
  const limit = toolgate.agents.health_checks;
  const listAgentNames = async (request: object): Promise<string[]> =>
    (await temporaryGateway.request(AgentOperations.list, request)).map(({ agent_name }) => agent_name);
  const loaded = await listAgentNames({});
  const healthy: string[] = [];
  for (let offset = 0; offset < loaded.length; offset += limit)
    healthy.push(...(await listAgentNames({ health_check: true, offset, limit })));

  return Promise.all(
    [...agents, ...agent_list].map(async (agent): Promise<Finding> => {
      const check = `agent ${agent.agent_name}`;
      if (healthy.includes(agent.agent_name)) return { check, status: 'ok', message: 'it responds' };
      const message = loaded.includes(agent.agent_name)
        ? 'The address in its card does not respond.'
        : await getRegistrationError(temporaryGateway, agent);
      return { check, status: 'problem', message, mend: 'Check its address, and that it is running.' };
    }),
  );
}
