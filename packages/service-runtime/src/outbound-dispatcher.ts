import { readFileSync } from 'node:fs';
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls';
import { SetupError, type Settings } from '@toolgate/config';
import { Agent, EnvHttpProxyAgent, type Dispatcher } from 'undici';

const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];

type Options = Pick<Agent.Options, 'headersTimeout' | 'bodyTimeout' | 'maxResponseSize'>;

function createCaContext(caFile: string): SecureContext {
  try {
    return createSecureContext({ ca: [...getCACertificates('default'), readFileSync(caFile, 'utf8')] });
  } catch (error) {
    throw new SetupError(`toolgate.upstreams.ca_file: cannot read ${caFile}: ${(error as Error).message}`);
  }
}

/** A dispatcher that honors the proxy variables and the private CA. */
export function createOutboundDispatcher(settings: Settings, options: Options): Dispatcher {
  const { ca_file } = settings.current.toolgate.upstreams;
  const connect = ca_file === undefined ? {} : { secureContext: createCaContext(settings.resolvePath(ca_file)) };
  // `EnvHttpProxyAgent` parses the URL on every request, so it is used only when a proxy is configured.
  return PROXY_VARIABLES.some((name) => process.env[name])
    ? new EnvHttpProxyAgent({ ...options, connect, proxyTls: connect, requestTls: connect })
    : new Agent({ ...options, connect });
}
