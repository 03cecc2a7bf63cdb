import { fromPlain } from '@stepwell/expressions';
import type { AnyFeed } from 'feedsmith';
import { z } from 'zod';
import { builtIn } from './action.ts';
import { permanentError } from './errors.ts';
import { means } from './schemas.ts';

const FEED_KEYS = ['title', 'description', 'link', 'updated'] as const;
const ENTRY_KEYS = ['id', 'title', 'link', 'summary', 'content', 'author', 'published', 'updated'] as const;

type Part<Keys extends readonly string[]> = Partial<Record<Keys[number], string>>;
type Feed = Part<typeof FEED_KEYS> & { entries?: Part<typeof ENTRY_KEYS>[] };

function alternate(links: { href?: string; rel?: string }[] = []): string | undefined {
  return links.find(({ rel = 'alternate' }) => rel === 'alternate')?.href;
}

/** One shape for Atom, RSS, RDF and JSON feeds. */
function unify({ format, feed }: AnyFeed): Feed {
  if (format === 'atom') {
    const entries = feed.entries?.map((entry) => ({
      ...entry,
      title: entry.title?.value,
      link: alternate(entry.links),
      summary: entry.summary?.value,
      content: entry.content?.value,
      author: entry.authors?.[0]?.name,
    }));
    return {
      ...feed,
      title: feed.title?.value,
      description: feed.subtitle?.value,
      link: alternate(feed.links),
      entries,
    };
  }
  if (format === 'json') {
    const entries = feed.items?.map((item) => ({
      ...item,
      link: item.url,
      content: item.content_html ?? item.content_text,
      author: item.authors?.[0]?.name,
      published: item.date_published,
      updated: item.date_modified,
    }));
    return { ...feed, link: feed.home_page_url, entries };
  }
  const entries = feed.items?.map((item) => ({
    ...item,
    id: ('guid' in item && item.guid?.value) || item.link,
    summary: item.description,
    content: item.content?.encoded,
    author: ('authors' in item && (item.authors?.[0]?.name ?? item.authors?.[0]?.email)) || item.dc?.creators?.[0],
    published: ('pubDate' in item && item.pubDate) || item.dc?.dates?.[0],
    updated: item.atom?.updated,
  }));
  return { ...feed, updated: format === 'rss' ? (feed.lastBuildDate ?? feed.pubDate) : feed.dc?.dates?.[0], entries };
}

function pick(part: Partial<Record<string, unknown>>, keys: readonly string[]): object {
  const read = (key: string): unknown => {
    if (key !== 'updated' && key !== 'published') return part[key] ?? null;
    // A date that cannot be read serialises as null.
    return new Date(String(part[key] ?? (key === 'updated' ? part.published : '')));
  };
  return Object.fromEntries(keys.map((key) => [key, read(key)]));
}

export const feedParse = builtIn(
  'Reads a feed into its entries',
  { xml: means('An Atom, RSS or JSON feed', z.string().describe('text')) },
  async ({ xml }) => {
    const { parseFeed } = await import('feedsmith');
    let feed: Feed;
    try {
      feed = unify(parseFeed(xml));
    } catch (error) {
      const message = `the text is not an Atom, RSS or JSON feed (${(error as Error).message})`;
      throw permanentError('invalid_feed', message);
    }
    const entries = (feed.entries ?? []).map((entry) => pick(entry, ENTRY_KEYS));
    return { kind: 'result', value: fromPlain({ ...pick(feed, FEED_KEYS), entries }) };
  },
);
