declare namespace Stepwell {
  interface HttpOptions {
    /** Null leaves out a header that would be sent. */
    headers?: Record<string, string | number | boolean | null>;
    /** Anything but text is sent as JSON. */
    body?: unknown;
    /** Default: application/json. */
    contentType?: string;
    /** Headers whose values are variables of the worker's environment. The script never sees them. */
    secretHeaders?: { headerName: string; secretName: string; valuePrefix?: string; replaceExisting?: boolean }[];
    /** What the response's body becomes. Default: what its type says. */
    as?: 'text' | 'file';
    /** What the response is read in, whatever it declares. */
    charset?: string;
    /** In milliseconds. Default: 60,000. */
    timeout?: number;
  }

  interface HttpResponse {
    status: number;
    statusText?: string;
    ok: boolean;
    /** Of a response that is not text, it is a file's handle instead. */
    body: string;
    /** By names in lower case. */
    headers: Record<string, string | string[]>;
  }

  interface G {
    /** No status throws. */
    readonly http: {
      request(method: string, url: string, options?: HttpOptions): Promise<HttpResponse>;
      get(url: string, options?: HttpOptions): Promise<HttpResponse>;
      post(url: string, options?: HttpOptions): Promise<HttpResponse>;
    };
  }
}
