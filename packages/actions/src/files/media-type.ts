import { MIMEType } from 'node:util';

/** What a media type says of its bytes. Those of an `unknown` one count as text where they are UTF-8. */
export interface MediaType {
  readonly essence: string;
  readonly kind: 'html' | 'xml' | 'text' | 'bytes' | 'unknown';
  readonly charset?: string;
}

const KINDS: readonly [MediaType['kind'], RegExp][] = [
  ['bytes', /^image\/svg/],
  ['html', /^text\/html$/],
  ['xml', /[/+]xml$/],
  ['text', /^text\/|[/+-](json|ndjson|jsonl|yaml|javascript|csv|x-www-form-urlencoded)$/],
  ['bytes', /^(image|audio|video|font|model)\/|[/+-](octet-stream|pdf|zip|gzip|tar|wasm|protobuf|parquet|msword)$/],
  ['bytes', /^application\/vnd\.(openxmlformats|oasis\.opendocument|ms-(excel|powerpoint))/],
];

export function readMediaType(written: string | undefined): MediaType {
  try {
    const { essence, params } = new MIMEType(written ?? '');
    const charset = params.get('charset') ?? undefined;
    const [kind] = KINDS.find(([, pattern]) => pattern.test(essence)) ?? [charset ? 'text' : 'unknown'];
    return { essence, kind, charset };
  } catch {
    // A type that is missing or malformed says nothing about the content.
    return { essence: '', kind: 'unknown' };
  }
}
