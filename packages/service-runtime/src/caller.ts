import type { IncomingRequest } from '@toolgate/messaging';
import type { Principal } from '@toolgate/contracts/keys';

/** An authenticated request. Pass it as `caller` to make a bus request on its behalf. */
export type Caller = IncomingRequest & { principal: Principal };
