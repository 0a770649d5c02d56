import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';

/** The variables through which Node, npm, Python, uv, curl and git trust a private CA. None holds a secret. */
const CA_VARIABLES =
  `NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA NPM_CONFIG_CAFILE SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE
  PIP_CERT UV_NATIVE_TLS CURL_CA_BUNDLE GIT_SSL_CAINFO`.split(/\s+/);

/** The variables that every stdio server inherits from the executor. */
export function getInheritedEnvironment(): Record<string, string> {
  const caVariables = CA_VARIABLES.flatMap((name) => (process.env[name] ? [[name, process.env[name]] as const] : []));
  return { ...getDefaultEnvironment(), ...Object.fromEntries(caVariables) };
}
