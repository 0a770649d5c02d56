export { ChangeOperations, createChangeTopic, type Change, type ChangeFeedName } from './changes.ts';
export { ERROR_CODES, ToolgateError, type ErrorBody, type ErrorCode } from './errors.ts';
export { AddressRangeSchema, CountSchema, FlagSchema, JsonObjectSchema, TextSchema } from './fields.ts';
export { HealthOperations } from './health.ts';
export {
  defineOperation,
  getPrivateSubject,
  getPublicSubject,
  SERVICES,
  defineTopic,
  type AccessLevel,
  type EventOf,
  type HttpRoute,
  type InputOf,
  type Operation,
  type RequestOf,
  type ResponseOf,
  type ServiceName,
  type Topic,
} from './operation.ts';
export { BUS_CLIENT, type Client, type Credentials } from './credentials.ts';
export {
  checkJsonLimits,
  decodeRequest,
  decodeRequestText,
  LARGE_REQUEST_BYTES,
  parseRequestText,
  createRequestTooLargeError,
  type RequestLimits,
} from './request-body.ts';
export { toStorableText } from './storable-text.ts';
export { assertArgumentsNotMisplaced, assertKnownFields } from './unknown-fields.ts';
export { parseRequest } from './parse-request.ts';
