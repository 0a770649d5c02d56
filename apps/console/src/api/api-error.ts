/** The shape of an error body depends on the route. */
interface ErrorBody {
  error?: { message?: string };
  detail?: string | { error?: string; message?: string };
}

export class ApiError extends Error {
  /** The HTTP status, or 0 if there was no response. */
  readonly status: number;
  readonly code: string | null;
  readonly requestId: string | null;

  constructor(message: string, response?: Response) {
    super(message);
    this.status = response?.status ?? 0;
    this.code = response?.headers.get('x-toolgate-error') ?? null;
    this.requestId = response?.headers.get('x-request-id') ?? null;
  }

  static async from(response: Response): Promise<ApiError> {
    const { error, detail } = (await response.json().catch(() => ({}))) as ErrorBody;
    const message = error?.message ?? (typeof detail === 'string' ? detail : (detail?.message ?? detail?.error));
    return new ApiError(message ?? `The gateway responded with status ${response.status}.`, response);
  }
}
