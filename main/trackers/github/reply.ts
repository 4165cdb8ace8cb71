import { z } from 'zod';

/** Whatever GitHub answered, success or not. */
export interface Reply {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

const complaint = z.object({
  message: z.string().optional(),
  errors: z
    .array(
      z.union([
        z.string().transform((message) => ({ message, type: undefined, field: undefined, code: undefined })),
        z.object({ message: z.string(), type: z.string(), field: z.string(), code: z.string() }).partial(),
      ]),
    )
    .default([]),
});

/** GitHub's own words for what is wrong. A proxy's HTML page gives none. */
export function reasonOf({ data }: Reply): string {
  const { message, errors } = complaint.safeParse(data).data ?? { errors: [] };
  const details = errors.map((error) => error.message ?? [error.field, error.code].join(' ').trim());
  return [message, ...details].filter(Boolean).join(': ');
}

/** GraphQL reports its errors with status 200. */
export function graphqlErrorTypes({ status, data }: Reply): string[] {
  if (status !== 200) return [];
  return complaint.safeParse(data).data?.errors.map((error) => error.type ?? 'UNKNOWN') ?? [];
}

export function headerOf({ headers }: Reply, name: string): string | undefined {
  return headers[name]?.toString();
}
