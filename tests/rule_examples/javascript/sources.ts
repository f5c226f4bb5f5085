export const destructured = ({ query }: Request, res: Response) => {
  // flagged: javascript.code
  eval(query.formula);
};

export function unpacked(req: Request) {
  const { body, member } = req;
  // flagged: javascript.code
  eval(body.formula);
}

router.get("/koa", (ctx) => {
  // flagged: javascript.code
  eval(ctx.request.body.formula);
});

hono.post("/hono", async (c) => {
  const { formula } = await c.req.json();
  // flagged: javascript.code
  eval(formula);
});

server.route({
  handler: (request, h) => {
    // flagged: javascript.code
    return eval(request.payload.formula);
  },
});

export async function GET(request: NextRequest) {
  // flagged: javascript.code
  eval(request.nextUrl.searchParams.get("formula"));
}

export async function PUT(request: Request, { params }: Context) {
  const { formula } = await params;
  // flagged: javascript.code
  eval(formula);
}

class SumsController {
  @Get()
  sum(@Query("formula") formula: string) {
    // flagged: javascript.code
    return eval(formula);
  }
}

const resolvers = {
  Query: {
    // flagged: javascript.code
    sum: (_, { formula }) => eval(formula),
  },
};

io.on("connection", (socket) => {
  socket.on("sum", (formula) => {
    // flagged: javascript.code
    eval(formula);
  });
});

http.createServer((req, res) => {
  let text = "";
  req.on("data", (chunk) => (text += chunk));
  req.on("end", () => {
    // flagged: javascript.code
    eval(text);
  });
});
