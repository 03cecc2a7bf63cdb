import type { IncomingMessage } from 'node:http';
import { finished, Transform, type TransformCallback } from 'node:stream';
import type { Problem } from '@stepwell/app';
import type { Holder, Share } from './share.ts';

const SMALL_BODY_BYTES = 64 * 1024;

export interface Shares {
  readonly small: Share;
  readonly large: Share;
}

/** A request's body, which passes only as far as its share has room. One of unknown length is small until it proves large. */
export class MeteredBody extends Transform implements Holder {
  readonly #declared: number | undefined;
  #share: Share | undefined;
  #size = 0;

  constructor(
    request: IncomingMessage,
    private readonly shares: Shares,
    private readonly bodyLimit: number,
  ) {
    super();
    const length = request.headers['content-length'];
    this.#declared = length === undefined ? undefined : Number(length);
    // Fastify stops listening once it has refused a body.
    this.on('error', () => {});
    // A body that Fastify does not read, such as a file, is left to its route.
    this.once('resume', () => {
      finished(request, (error) => error && this.destroy(error));
      request.pipe(this);
    });
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    this.#size += chunk.length;
    const isSmall = (this.#declared ?? this.#size) <= SMALL_BODY_BYTES;
    const share = isSmall ? this.shares.small : this.shares.large;
    if (share !== this.#share) this.#share?.release(this);
    this.#share = share;
    const most = this.#declared ?? (isSmall ? SMALL_BODY_BYTES : this.bodyLimit);
    share.grow(this, this.#size, most, () => done(null, chunk));
  }

  override _flush(done: TransformCallback): void {
    this.#share?.complete(this, this.#size);
    done();
  }

  refuse(problem: Problem): void {
    this.destroy(problem);
  }

  /** Gives its room back, and takes no more. */
  release(): void {
    this.destroy();
    this.#share?.release(this);
    this.#share = undefined;
  }
}
