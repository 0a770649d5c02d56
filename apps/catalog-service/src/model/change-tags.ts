export function getServerTags(serverId: string): string[] {
  return ['servers', `server:${serverId}`, ...getToolTags(serverId)];
}

export function getToolTags(serverId: string): string[] {
  return ['tools', `tools:${serverId}`];
}
