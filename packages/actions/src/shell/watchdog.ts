import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { LINEAGE } from './processes.ts';

const BEAT_MS = 1000;
/** After the worker itself would have given its tasks up, and before they go to another. */
const SILENCE_SECONDS = 10;

/**
 * Reads `+GROUP`, `*GROUP` and `-GROUP`. When its input ends, or is silent for as long as its arguments say, it kills their
 * sessions, and for `*` those of their descendants. Their parents tell which those are, and for an orphan its environment.
 */
const SCRIPT = `
note() { case $line in [+*]*) marks[\${line#?}]=\${line:0:1} ;; -*) unset "marks[\${line#-}]" ;; esac; }
look() {
  stat=
  read -r -d '' stat <"\${1%/*}/stat"
  read -r _ parent group session _ <<<"\${stat##*) }"
  [ -n "$session" ]
}
descend() {
  parents=() sessions=() count=0
  for file in /proc/[0-9]*/stat; do look "$file" && parents[\${stat%% *}]=$parent sessions[\${stat%% *}]=$session; done
  for head in "\${!marks[@]}"; do
    [ "\${marks[head]}" = '*' ] || continue
    for file in $(grep -lF "${LINEAGE}=$PPID.$head." /proc/[0-9]*/environ); do look "$file" && marks[session]='*'; done
  done
  while [ $count != \${#marks[@]} ]; do
    count=\${#marks[@]}
    for pid in "\${!parents[@]}"; do
      [ "\${marks[\${sessions[\${parents[pid]}]:-0}]}" != '*' ] || marks[\${sessions[pid]}]='*'
    done
  done
}
while :; do
  while read -r "$@" line; do note; done
  [[ \${marks[*]} != *'*'* ]] || descend
  for group in "\${!marks[@]}"; do kill -KILL -- "-$group"; done
  for file in /proc/[0-9]*/stat; do look "$file" && [ -n "\${marks[session]}" ] && kill -KILL -- "-$group"; done
  marks=()
  read -r line || exit
  note
done`;

/** How a step announces its group: with the sessions of its descendants, or without. */
export type Mark = '*' | '+';

/**
 * A process that outlives the worker just long enough to end its shell steps. It needs nothing from the worker but a
 * pipe, which the kernel closes however the worker dies.
 */
export class Watchdog {
  #process: ChildProcess | undefined;
  readonly #groups = new Map<number, Mark>();

  /** With `endsWhenSilent`, a worker that freezes loses its steps too, as it does its claims. */
  constructor(private readonly endsWhenSilent: boolean) {}

  /** A step announces its own group on this before its command starts, so that it is never unwatched. */
  get pipe(): Socket | undefined {
    this.#process ??= this.#start();
    return this.#process.pid === undefined ? undefined : (this.#process.stdin as Socket);
  }

  watch(group: number, mark: Mark): void {
    this.#groups.set(group, mark);
  }

  forget(group: number): void {
    this.#groups.delete(group);
    this.pipe?.write(`-${group}\n`);
  }

  #start(): ChildProcess {
    const timeout = this.endsWhenSilent ? ['-t', String(SILENCE_SECONDS)] : [];
    const child = spawn('bash', ['-pc', SCRIPT, 'stepwell-watchdog', ...timeout], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { PATH: process.env.PATH },
    });
    // A broken pipe means that the watchdog has died, which `onGone` deals with.
    const pipe = (child.stdin as Socket).on('error', () => {}).unref();
    const beat = this.endsWhenSilent ? setInterval(() => pipe.write('\n'), BEAT_MS).unref() : undefined;
    const onGone = (): void => {
      clearInterval(beat);
      if (this.#process === child) this.#process = undefined;
      for (const [group, mark] of this.#groups) this.pipe?.write(`${mark}${group}\n`);
    };
    child.on('error', onGone).on('exit', onGone).unref();
    return child;
  }
}
