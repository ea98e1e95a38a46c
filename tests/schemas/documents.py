"""An OpenAPI document and an MCP listing, shaped as real ones are."""

from tests.schemas.kit import INTEGER, NULL, STRING, array, mapping, record, variant

ORDER = record(
    "clay",
    "pay",
    clay={"type": "string", "enum": ["stoneware", "porcelain"], "description": "The body."},
    count=INTEGER | {"minimum": 1, "maximum": 50, "default": 1, "format": "int32"},
    note={"anyOf": [STRING | {"maxLength": 200}, NULL], "title": "Note"},
    code=STRING | {"pattern": "^[A-Z]{3}$", "deprecated": True, "example": "ABC"},
    glazes=array(STRING, maxItems=10_000, uniqueItems=True),
    labels=mapping(STRING),
    pay={"oneOf": [variant("card", "number", number=STRING), variant("cash", change=INTEGER)]},
) | {"additionalProperties": False}

POT = record(
    "id",
    "state",
    id=STRING | {"format": "uuid"},
    state={"type": "string", "enum": ["wet", "fired"]},
    grams={"type": "number", "minimum": 5, "default": 500, "x-unit": "g"},
    fired={"type": ["string", "null"], "format": "date-time", "description": "When."},
    marks=array(record("text", text=STRING | {"maxLength": 20})),
)


def _json(name):
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}


OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "Kiln", "version": "1"},
    "servers": [{"url": "https://kiln.example/v1", "description": "Live"}],
    "security": [{"key": []}],
    "paths": {
        "/kilns/{kiln}/pots": {
            "parameters": [{"name": "kiln", "in": "path", "required": True, "schema": INTEGER}],
            "post": {
                "operationId": "orderPot",
                "summary": "Orders a pot.",
                "tags": ["pots"],
                "parameters": [
                    {"name": "wait", "in": "query", "schema": INTEGER | {"default": 30}},
                    {"name": "with", "in": "query", "explode": False, "schema": array(STRING)},
                    {"name": "Retry-Key", "in": "header", "required": True, "schema": STRING},
                ],
                "requestBody": {"required": True, "content": _json("Order")},
                "responses": {
                    "201": {
                        "description": "Ordered.",
                        "headers": {"Location": {"required": True, "schema": STRING}},
                        "content": _json("Pot"),
                    },
                    "204": {"description": "Ordered before."},
                    "422": {"description": "Refused.", "content": _json("Problem")},
                },
            },
        }
    },
    "webhooks": {
        "fired": {
            "post": {
                "requestBody": {"required": True, "content": _json("Firing")},
                "responses": {"200": {"description": "Received."}},
            }
        }
    },
    "components": {
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "Kiln-Key"}},
        "schemas": {
            "Order": ORDER,
            "Pot": POT,
            "Problem": record("detail", detail=STRING),
            "Firing": record("cone", cone=INTEGER),
        },
    },
}

LISTING = {
    "tools": [
        {
            "name": "order_pot",
            "description": "Orders a pot.",
            "inputSchema": ORDER | {"$schema": "http://json-schema.org/draft-07/schema#"},
            "outputSchema": POT,
            "annotations": {"destructiveHint": False, "openWorldHint": True},
        }
    ]
}
