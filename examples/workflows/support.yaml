description: Answers a customer's question. The model can look up their orders, and refund one if a person agrees.

secrets: [SHOP_TOKEN]

args:
  customer: { type: string, required: true }
  question: { type: string, required: true }
  history: { type: array, description: The messages that an earlier run gave }

steps:
  help:
    call: agent.run
    args:
      system: You work in a shop's support. Look an order up before you say anything about it.
      messages: ${args.history}
      prompt: ${args.question}
    retry: 3
    result: answer
    tools:
      orders:
        description: Lists the customer's orders
        call: http.get
        parameters:
          status: { type: string, enum: [open, shipped, returned] }
        args:
          url: https://shop.example.com/orders
          query: { customer: "${args.customer}", status: "${input.status}" }
          headers: { authorization: "Bearer ${secrets.SHOP_TOKEN}" }
        yield: ${output.body}
        retry: 3
      refund:
        description: Refunds one of the customer's orders in full
        call: http.post
        parameters:
          order: { type: integer, required: true }
        args:
          url: https://shop.example.com/refunds
          body: { customer: "${args.customer}", order: "${input.order}" }
          headers: { authorization: "Bearer ${secrets.SHOP_TOKEN}" }
        yield: ${output.body}
        approval: { approvers: [support-lead], timeout: 2d }
        onError: tell

  done:
    return: { text: "${answer.text}", history: "${answer.messages}" }
