import type { ComponentProps, ReactNode } from 'react';
import { type Params, useQueryParams } from './address.ts';

type Props = Pick<ComponentProps<'button'>, 'title' | 'style' | 'children'> & {
  /** The parts of the address that it changes. */
  readonly to: Params;
  /** Long text is cut. */
  readonly isBrief?: boolean;
};

/** Looks like a link, and opens or filters something on the same page. */
export function Choose({ to, isBrief, ...rest }: Props): ReactNode {
  const [, change] = useQueryParams();
  return <button type="button" className={isBrief ? 'link brief' : 'link'} onClick={() => change(to)} {...rest} />;
}
