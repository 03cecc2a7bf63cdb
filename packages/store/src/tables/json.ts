/** A `json` column is read and written as its text, so that only the value codec ever parses it. */
export type Json = string;
