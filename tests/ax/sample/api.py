"""An HTTP API that holds every claim. Each id in `broken` breaks that claim."""

from tests.ax.sample.web import Reply

ROUTES = ["GET /api/rooms", "GET /api/rooms/{room}", "GET /api/log", "POST /api/send"]
MANIFEST = {
    "routes": ROUTES,
    "state": ["GET /api/log"],
    "others": [{"route": "POST /api/send", "body": {"room": "{ref}"}}],
}


class Api:
    def __init__(self):
        self.broken = set()
        self.log = []
        #: Replies that take the place of the usual ones, by path.
        self.instead = {}

    def unless(self, claim, good, bad):
        return bad if f"http.{claim}" in self.broken else good

    def __call__(self, request):
        if request.path in self.instead:
            return self.instead[request.path]
        if request.method == "POST":
            return self.send(request.json)
        if request.path.startswith("/api/rooms/"):
            unknown = Reply(404, {"error": "no such room; see GET /api/rooms"})
            return self.unless("wrong-ref-first", unknown, Reply(200, {}))
        if request.path == "/api/rooms":
            self.log += self.unless("reads-stay-reads", [], ["marked as read"])
            return Reply(200, {"rooms": []}, self.unless("json", {}, {"Content-Type": "text/html"}))
        pages = {
            "/mock": {"app": {"mock": True}},
            "/api": {"routes": self.unless("index", ROUTES, ROUTES[:3])},
            "/api/log": {"log": self.log},
        }
        if request.path in pages:
            return Reply(200, pages[request.path])
        return Reply(self.unless("unknown-route", 404, 400), {"error": "no route; try GET /api"})

    def send(self, body):
        if "why" in body:
            return Reply(404, {"error": f"no room {body['room']}; see GET /api/rooms"})
        self.log.append(self.unless("refusals-change-nothing", "refused a send", "kept a draft"))
        message = self.unless("others-need-why", "add why", "add more")
        message = self.unless("error-teaches", message, "no why")
        return Reply(400, self.unless("error-shape", {"error": message}, {"errors": [message]}))
