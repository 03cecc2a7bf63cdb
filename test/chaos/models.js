// What each workflow in workspace/ must do, stated without the engine.
// `steps` gives each step with those whose results it must be handed; `output` names those whose results the run gives.
// `decision` is what the chaos does to each run of it. A run that it cancels has no fixed steps.
// `signals` are sent to each run, which must give them back. `timeouts` cut off its calls of these names, and begin after `open`.
// `gathers` says how events start its runs.
const range = (count) => Array.from({ length: count }, (_, index) => index);
const guarded = (limit) => ({ steps: () => ({ enter: [], leave: ['enter'] }), output: ['leave'], limit });
const parts = ({ items }) => ({
  open: [],
  ...Object.fromEntries(range(items).map((n) => [`cut-${n}`, ['open']])),
  ...Object.fromEntries(range(items).map((n) => [`fit-${n}`, [`cut-${n}`]])),
  close: range(items).map((n) => `fit-${n}`),
});

export const MODELS = {
  order: {
    steps: ({ items }) => ({
      open: [],
      ...Object.fromEntries(range(items).map((n) => [`fetch-${n}`, ['open']])),
      ...Object.fromEntries(range(items).map((n) => [`store-${n}`, [`fetch-${n}`]])),
      ship: range(items).map((n) => `store-${n}`),
      close: ['ship'],
    }),
    output: ['close'],
  },
  diamond: {
    steps: () => ({
      top: [],
      left: ['top'],
      right: ['top'],
      'row-1': ['right'],
      'row-2': ['right'],
      bottom: ['left', 'row-1', 'row-2'],
    }),
    output: ['bottom'],
  },
  build: { steps: () => ({ compile: [], upload: [] }), output: ['compile', 'upload'] },
  repair: { steps: parts, output: ['close'], decision: 'replay' },
  onward: {
    steps: (inputs) => ({ ...parts(inputs), announce: ['open'] }),
    output: ['announce', 'close'],
    decision: 'replay',
  },
  doomed: { decision: 'cancel' },
  patient: {
    steps: () => ({ open: [], 'wait-over': ['open'], 'block-over': ['open'], close: ['wait-over', 'block-over'] }),
    output: ['close'],
    signals: ['first', 'second'],
    timeouts: { never: { ms: 2000 }, idle: { ms: 2000, isAroundChild: true } },
  },
  debounced: { steps: () => ({ note: [] }), output: ['note'], gathers: { kind: 'debounce' } },
  batched: { steps: () => ({ note: [] }), output: ['note'], gathers: { kind: 'batch', size: 3 } },
  limited: guarded(3),
  locked: guarded(2),
  tick: { steps: () => ({ tick: [] }), output: ['tick'] },
};
