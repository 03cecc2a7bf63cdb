import { type Expression, literal } from '@stepwell/expressions';
import { apply, assign, choice, code, constant, joined, mapOf, variable } from '../../build.ts';
import { DEPRECATE, OUTPUT_STEP, RESOLVE, TAG } from '../../keys/graph-steps.ts';
import { loopsAround } from '../names.ts';
import type { Compile } from '../site.ts';
import { ITERATION_SUFFIX } from '../variables.ts';

const EXTENSIONS = { text: '.txt', json: '.json', markdown: '.md' };

export const compileOutput: Compile = (site) => {
  const { step, file, texts, body } = site;
  const { block } = step;
  block.only(OUTPUT_STEP);
  if (!step.fields.has('output')) block.require('template');
  const format = OUTPUT_STEP.read(block, 'format') ?? 'text';
  const target = OUTPUT_STEP.read(block, 'metadata_target');
  const [hasName, hasKind] = ['entity_name', 'entity_kind'].map((key) => site.word(key) !== undefined);
  if (hasName !== hasKind)
    block.errorAtKey(hasName ? 'entity_name' : 'entity_kind', '"entity_name" and "entity_kind" go together');
  const data = mapOf({
    format: literal(format),
    entity_registered: literal(hasName === true),
    entity_metadata_target: literal(target ?? 'item'),
  });
  const content = site.settled('template');
  if (!hasName) {
    body.add('render', assign({ got: content }));
    return { output: variable('got'), output_data: data };
  }

  const path = site.word('artifact_path') === undefined ? undefined : site.text('artifact_path');
  const suffix = loopsAround(step).length > 0 ? ITERATION_SUFFIX : '';
  const args = {
    name: site.text('entity_name'),
    kind: site.text('entity_kind'),
    tag: site.text('entity_tag'),
    space: site.text('entity_space'),
    content,
    format: literal(format),
    metadata: texts.map(block, 'entity_metadata'),
    metadataTarget: constant(target),
    artifactName: path ? undefined : joined(step.id, suffix, EXTENSIONS[format]),
    file: path,
    folder: path && file.folder,
    step: literal(step.id),
  };
  body.add('publish', site.call('entity.publish', args, { usesHost: path ? true : undefined }));
  return { output: content, output_data: apply('map.merge', data, variable('got')) };
};

/** ` name='value'`, or nothing for an empty value. */
const shown = (name: string, value: Expression): Expression =>
  choice(value, joined(` ${name}='`, value, "'"), literal(''));

export const compileResolve: Compile = (site) => {
  const { step, texts, body } = site;
  const { block } = step;
  block.only(RESOLVE);
  const [kind, tag] = [site.settled('kind'), site.settled('tag', 'published')];
  const [namePattern, space, artifactName] = [
    site.settled('name_pattern'),
    site.settled('space'),
    site.settled('artifact_name'),
  ];
  const args = {
    ...{ kind, tag, namePattern, space, artifactName },
    mode: constant(RESOLVE.read(block, 'mode')),
    fields: texts.list(block, 'fields'),
    metadataSource: constant(RESOLVE.read(block, 'metadata_source')),
    failIfMissing: literal(block.boolean('fail_if_missing') ?? true),
  };
  body.add('resolve', site.call('entity.resolve', args));
  const filters = [shown('name_pattern', namePattern), shown('space', space), shown('artifact_name', artifactName)];
  const found = code('got.found ? got.matched_name ?? got.count + " entities" : "not found"');
  return {
    output: joined("Resolved kind='", kind, "' tag='", tag, "'", ...filters, ' → ', found),
    output_data: variable('got'),
  };
};

export const compileTag: Compile = (site) => {
  site.step.block.only(TAG);
  const [kref, tag, untag] = [site.settled('item_kref'), site.settled('tag'), site.settled('untag')];
  site.body.add('tag', site.call('entity.tag', { kref, tag, untag }));
  return {
    output: joined('Tagged ', kref, ': ', choice(untag, joined(untag, ' → '), literal('')), tag),
    output_data: variable('got'),
  };
};

export const compileDeprecate: Compile = (site) => {
  site.step.block.only(DEPRECATE);
  const [kref, reason] = [site.settled('item_kref'), site.settled('reason')];
  site.body.add('deprecate', site.call('entity.deprecate', { kref, reason }));
  return {
    output: joined('Deprecated ', kref, choice(reason, joined(' (', reason, ')'), literal(''))),
    output_data: variable('got'),
  };
};
