import type { Diagram } from './diagram.ts';

const CHOICES = ['switch', 'conditional'];

/**
 * Mermaid reads Markdown, HTML, icons and directives even inside quotes, so every sign becomes an entity, except one
 * that joins two words. It also takes any line with "direction TB" for a statement, and "www." for a link.
 */
const SYNTAX = /[^\p{L}\p{M}\p{N} ._-]|(?<![\p{L}\p{N}])[ ._-]|[._-](?![\p{L}\p{N}])|(?<=direction) |(?<=www)\./giu;

/** It finds `$$`, `\n` and `fa:fa-` even once entities are decoded, so an invisible joiner parts them. */
const LATE_SYNTAX = /(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)/g;

const asText = (text: string): string =>
  text.replace(LATE_SYNTAX, '\u2060').replace(SYNTAX, (sign) => `#${sign.codePointAt(0)};`);

/** A flowchart. Nodes have numbers for ids, since a step's name may be a keyword such as `end`. */
export function toMermaid({ nodes, edges }: Diagram): string {
  const ids = new Map(nodes.map(({ path }, index) => [path, `n${index + 1}`]));
  const boxes = nodes.map(({ path, name, does, isFanOut }) => {
    const label = `"${asText(name)}<br>${asText(does)}"`;
    return ids.get(path) + (isFanOut ? `[[${label}]]` : CHOICES.includes(does) ? `{${label}}` : `[${label}]`);
  });
  const arrows = edges.map(
    ({ from, to, label }) => `${ids.get(from)} -->${label ? `|"${asText(label)}"|` : ''} ${ids.get(to)}`,
  );
  return `${['flowchart TD', ...boxes, ...arrows].join('\n  ')}\n`;
}
