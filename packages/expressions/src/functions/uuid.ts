import { NIL, v4, v7 } from 'uuid';
import { computing, described, type PublicLibrary } from './define.ts';

const sixteenBytes = (random: () => number): Uint8Array => Uint8Array.from({ length: 16 }, () => random() * 256);

export const UUID_FUNCTIONS: PublicLibrary = {
  'uuid.nil': described(
    '',
    'The UUID of zeros',
    computing([], () => NIL),
  ),
  'uuid.v4': described(
    '',
    'A random UUID',
    computing([], (_, { random }) => v4({ random: sixteenBytes(random) })),
  ),
  'uuid.v7': described(
    '',
    'A UUID that sorts by time',
    computing([], (_, { now, random }) => v7({ msecs: now, random: sixteenBytes(random) })),
  ),
};
