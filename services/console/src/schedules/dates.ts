// Dates such as 2026-03-01 and months such as 2026-03 belong to a schedule's calendar, so the browser's zone must not move them.

const MONTH = new Intl.DateTimeFormat('en-GB', { month: 'long', year: 'numeric', timeZone: 'UTC' });
const DATE = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

export const nameOfMonth = (month: string): string => MONTH.format(new Date(month));
export const nameOfDate = (date: string): string => DATE.format(new Date(date));

/** Monday is 0. */
export const weekdayOf = (date: string): number => (new Date(date).getUTCDay() + 6) % 7;

export function addMonths(month: string, months: number): string {
  const first = new Date(month);
  first.setUTCMonth(first.getUTCMonth() + months);
  return first.toISOString().slice(0, 7);
}

export const inZone = (time: string, timeZone: string): string =>
  new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium', timeZone });
