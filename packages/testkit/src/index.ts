export { Api, type ApiOptions, type ApiReply } from './api.ts';
export { createTestDatabase, startPostgres, type TestPostgres } from './postgres.ts';
export { NatsServer } from './nats.ts';
export { ROOT, scratchFolder } from './paths.ts';
export { runToolgate, ToolgateProcess } from './process.ts';
export { startToolgate, Toolgate, type AppName, type ToolgateOptions } from './toolgate.ts';
export { MATH_TOOLS, startUpstreams, textResult, type FixtureTool, type Upstreams } from './upstreams.ts';
export { WatchedProcess } from './watched-process.ts';
export { findProgram } from './programs.ts';
